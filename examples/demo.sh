#!/usr/bin/env bash
# A tour of Limno on the examples. It works on a copy, in a folder that it names at the end.
# Usage: examples/demo.sh [PROGRAM [FOLDER]]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=${LIMNO_BUILD:-$here/../build/release}
program=$(realpath "${1:-$build/limno}")
folder=$(realpath -m "${2:-$build/demo}")

mkdir -p "$folder"
cp "$here"/accounts/* "$here"/papers/* "$here"/places/* "$folder"
cp -r "$here"/shop "$here"/warehouse "$here"/lake "$folder"
cd "$folder"

limno() { "$program" "$@"; }

say() { printf '\n# %s\n' "$1"; }

# Shows a command, runs it, and stops the tour unless it exits with the code that is given first.
show() {
  local expected=$1 command=$2 code=0
  printf '$ %s\n' "$command"
  eval "$command" 2>&1 || code=$?
  if [ "$code" != "$expected" ]; then
    echo "demo: expected exit code $expected, and got $code" >&2
    exit 1
  fi
}

say "A folder of data, and no rules. Limno finds the rules that the data mostly obeys."
show 0 "limno discover shop -o shop.limno"
show 0 "head -n 18 shop.limno"

say "Then it names the cells that are wrong, and what they should be."
show 0 "limno suspects shop.limno --top 4"

say "You can write rules too: here are eight about two small tables. The data has planted mistakes, so the check exits with 1."
show 0 "head -n 3 account.csv mobile.csv"
echo
show 1 "limno check accounts.limno --violations known.jsonl --report report.html"

say "What a rule means, and how it is checked."
show 0 "limno explain accounts.limno --only level_order"

say "A mistake in a rule is pointed out, and the other rules still run. That exits with 2."
show 0 "sed 's/t.plan/t.plna/' accounts.limno > typo.limno"
show 2 "limno check typo.limno --only known_plan --only one_phone"

say "Tomorrow a row is added. Against a baseline, only what is new fails."
show 0 "echo '1016,teak@example.com,555-0117,basic,90002,Southfield,2025-05-30,2025-05-01,0.00,1' >> account.csv"
show 1 "limno check accounts.limno --only login_order --baseline known.jsonl"

say "Keep the good rows, and set the bad ones aside."
show 1 "limno check accounts.limno --only login_order --only has_email --split rows --quiet"
show 0 "cat rows/bad/account.csv"

say "A workspace keeps the result up to date, and tells which violations each change brings or mends."
rm -rf accounts.ws
show 1 "limno init accounts.ws accounts.limno | tail -n 2"
show 0 "sed -n '1p;\$p' account.csv > mistaken.csv"
show 1 "limno update accounts.ws --delete account=mistaken.csv --examples 0"

say "Rules can ask a language model, beside logic. The first run fetches a small one, of 90 MB."
if [[ $(limno check models.limno --only one_account --format json || true) == *'"model-download"'* ]]; then
  echo "The model could not be fetched, so this step is left out. When online, run: limno check $folder/models.limno"
else
  show 1 "limno check models.limno --only one_account --only two_places --only shared_taste"
fi

say "Who is listed twice? Merged authors help to match their papers, and two ORCIDs keep two people apart."
show 0 "limno entities papers.limno -o entities.csv --golden golden.csv"
show 0 "cat golden.csv"

say "A warehouse has other tables and other keys than its sources. Maps say how they relate."
show 0 "grep -A 3 '^map' warehouse/load.limno"

say "Reconciling follows the surrogate keys, and tells what the load got wrong and from which source row."
show 1 "limno reconcile warehouse/load.limno"

say "The maps also make the tables that the load should have made. Those reconcile cleanly."
show 0 "limno exchange warehouse/load.limno -o loaded --surrogate-keys"
show 0 "limno reconcile warehouse/load.limno customer=loaded/customer.csv sale=loaded/sale.csv line=loaded/line.csv"

say "Graphs take the same rules, over SPARQL views. An atlas and a guide tell of the same places."
show 0 "limno profile 'places=*.ttl'"

say "They disagree on where Petra is, a tour in a table contradicts them, and together they make a loop."
show 1 "limno check places.limno"

say "A graph can also be laid out as tables."
show 0 "limno tabulate atlas.ttl guide.ttl -o place_tables"

say "A lake can improve a model. Here are some flats and their rents, and the tables that share their postcodes."
rm -rf lake.index
show 0 "head -n 3 lake/flats.csv"
show 0 "limno index lake/tables -o lake.index"
show 0 "limno search lake.index lake/flats.csv --on postcode"

say "Limno joins those that help, sets aside chance overlaps, and scores on postcodes that it has not seen."
show 0 "limno augment lake.index lake/flats.csv --on postcode --target rent --save rent.pipeline --report rent.html"

say "The saved pipeline prices flats in new postcodes."
show 0 "limno predict rent.pipeline lake/new_flats.csv -o priced.csv"
show 0 "cat priced.csv"

say "The first check and the augmentation also wrote pages: open $folder/report.html and rent.html in a browser."
