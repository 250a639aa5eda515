#include "repair/suggestions.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "engine/join/pair_keys.h"
#include "match/text_measures.h"
#include "repair/flaws.h"
#include "repair/speller.h"
#include "repair/spelling.h"
#include "repair/translator.h"
#include "table/parse_value.h"

namespace limno::blame {
namespace {

using Suspected = std::vector<Suspect*>;

// Among more values than this, one that occurs once is no guide to how another should be spelt.
constexpr std::size_t most_sound_values = 100'000;

Column read_as(const std::vector<std::string>& texts, Type type) {
  ColumnBuilder builder(type);
  for (const std::string& text : texts) {
    std::optional<Value> value = type.kind == Kind::text ? Value::of_text(text) : parse_value(text, type.kind);
    // More places than the column has so far are no fault; the rules see the value cut to those.
    for (; value && type.kind == Kind::decimal && value->type.scale > type.scale; --value->type.scale)
      value->units /= 10;
    builder.append(value && value->type.scale <= type.scale ? *value : Value::misfit(type, text));
  }
  return std::move(builder).finish();
}

// The column whose values an `exists` demands of a cell, where that is all it demands.
std::optional<Place> parent_of(const Clause& clause) {
  if (!clause.demand || clause.demand->op != ir::Op::exists) return std::nullopt;
  const ir::Query& query = *clause.demand->query;
  if (query.atoms.size() != 1 || query.conditions.size() != 1 || query.conditions[0]->op != ir::Op::equal)
    return std::nullopt;
  for (const ir::ExprPtr& side : query.conditions[0]->args) {
    const ir::Expr* cell = plain_cell(*side);
    if (cell != nullptr && cell->var == query.atoms[0].var) return Place{query.atoms[0].relation, cell->column};
  }
  return std::nullopt;
}

// Finds other spellings for the cells of one column that are misfits or break one clause.
class Respelling {
 public:
  Respelling(Scene& scene, const Findings& findings, Place place, const Clause* clause)
      : scene_(scene),
        findings_(findings),
        place_(place),
        clause_(clause),
        field_(scene.table(place.first).schema[place.second]),
        values_(scene.values(place.first, place.second)) {}

  void run(const Suspected& suspects) {
    const bool numbers = field_.type.kind != Kind::text || field_.mostly;
    std::vector<Speller::Allowed> allowed = listed_values();
    const bool closed = !allowed.empty();
    const Speller speller(with_sound_values(std::move(allowed)), findings_.by_column().at(place_).size(), numbers);

    std::map<std::string, std::vector<Guess>> guesses;
    std::vector<std::string> invented;
    for (const Suspect* suspect : suspects) {
      scene_.runtime.context.check_cancelled();
      // A number out of its range could have been any number.
      const State state = values_.column().state(suspect->cell.row);
      if (state == State::value && field_.type.kind != Kind::text && !closed && !tests_spelling()) continue;
      const auto [place, is_new] = guesses.try_emplace(scene_.spelling(suspect->cell));
      if (!is_new) continue;
      place->second = speller.guesses(place->first);
      for (const Guess& guess : place->second) {
        if (!guess.known && !closed) invented.push_back(guess.text);
      }
    }
    const std::vector<std::string> valid = keep_valid(invented);
    for (auto& entry : guesses) {
      std::erase_if(entry.second,
                    [&](const Guess& guess) { return !guess.known && !std::ranges::binary_search(valid, guess.text); });
    }
    // Where no row shares a parent, a parent key that is near is most likely another row's.
    const bool is_settled = closed && (clause_->demand->op == ir::Op::in || values_.equal_pairs() > 0);
    const double novelty = is_settled ? 0 : values_.novelty();
    for (Suspect* suspect : suspects) {
      const auto found = guesses.find(scene_.spelling(suspect->cell));
      if (found == guesses.end()) continue;
      const Guess* best = best_guess(found->second, novelty);
      if (best != nullptr && !is_meant(*suspect, *best)) suspect->suggestion = best->text;
    }
    keep_telling_units(suspects);
  }

 private:
  // A value that recurs is a slip only for one that is an edit away and that far more rows use. If not, its parent is
  // just missing, or the list of values lacks it.
  bool is_meant(const Suspect& suspect, const Guess& guess) const {
    if (clause_ == nullptr || !clause_->demand) return false;
    const bool is_listed = clause_->demand->op == ir::Op::in;
    if (!is_listed && !parent_of(*clause_)) return false;
    const std::size_t edits = levenshtein(essence_of(scene_.spelling(suspect.cell)), essence_of(guess.text), 1);
    const std::uint32_t rows = values_.rows_like(suspect.cell.row);
    return rows > (is_listed ? 2 : 1) && edits > 0 && (edits > 1 || guess.rows < 10.0 * rows);
  }

  // The least and the greatest size of the column's numbers.
  std::pair<double, double> sizes() const {
    std::pair<double, double> range{INFINITY, 0};
    for (const RowId row : values_.first_rows()) {
      if (values_.column().state(row) != State::value) continue;
      const std::optional<Value> number = parse_value(to_text(values_.column().value(row)), Kind::floating);
      if (number)
        range = {std::min(range.first, std::abs(number->real)), std::max(range.second, std::abs(number->real))};
    }
    return range;
  }

  // "5 lb" among kilograms is not 5, nor is "2 million" 2. So a unit goes only if it is nearly the only one that the
  // column has, and the number is of a size with the others.
  void keep_telling_units(const Suspected& suspects) const {
    constexpr double least_share = 0.8, slack = 3;
    const auto unit_of = [&](const Suspect& suspect) {
      const std::string text = scene_.spelling(suspect.cell);
      return ascii_lower(dropped_unit(text, suspect.suggestion.value_or(bare_number(text))));
    };
    if (std::ranges::all_of(suspects, [&](const Suspect* suspect) { return unit_of(*suspect).empty(); })) return;
    // All the column's findings count, so that a suggestion does not depend on how many suspects are listed.
    std::map<std::string, double> units;
    double total = 0;
    for (const auto& entry : findings_.by_column().at(place_)) {
      const std::string text = values_.column().spelling(entry.first);
      const std::string unit = ascii_lower(dropped_unit(text, bare_number(text)));
      if (unit.empty()) continue;
      ++units[unit];
      ++total;
    }
    const auto [least, greatest] = sizes();
    for (Suspect* suspect : suspects) {
      const std::string unit = suspect->suggestion ? unit_of(*suspect) : "";
      if (unit.empty()) continue;
      const std::optional<Value> number = parse_value(*suspect->suggestion, Kind::floating);
      const bool is_out_of_scale =
          number && (slack * std::abs(number->real) < least || std::abs(number->real) > slack * greatest);
      if (is_out_of_scale || units[unit] < least_share * total) suspect->suggestion.reset();
    }
  }

  bool tests_spelling() const {
    return clause_ != nullptr && clause_->demand &&
           (clause_->demand->op == ir::Op::matches || clause_->demand->op == ir::Op::like);
  }

  // Those of an `in` list or a parent key; nothing if the clause leaves the set open.
  std::vector<Speller::Allowed> listed_values() {
    std::vector<Speller::Allowed> allowed;
    if (clause_ == nullptr || !clause_->demand) return allowed;
    const ir::Expr& demand = *clause_->demand;
    if (demand.op == ir::Op::in && plain_cell(*demand.args[0]) != nullptr) {
      for (const ir::ExprPtr& literal : std::span(demand.args).subspan(1)) allowed.push_back({to_text(literal->value)});
    } else if (const std::optional<Place> parent = parent_of(*clause_)) {
      const ColumnValues& keys = scene_.values(parent->first, parent->second);
      for (const RowId row : keys.first_rows()) {
        if (!keys.is_null(row)) allowed.push_back({keys.column().spelling(row)});
      }
    }
    return allowed;
  }

  // Gives listed values their rows, or with no list takes all the column's values that are under no suspicion.
  std::vector<Speller::Allowed> with_sound_values(std::vector<Speller::Allowed> allowed) const {
    std::unordered_map<std::string, std::uint32_t> sound;
    const bool repeated_only = values_.first_rows().size() > most_sound_values;
    for (const RowId row : values_.first_rows()) {
      if (repeated_only && values_.rows_like(row) == 1) continue;
      const Finding* finding = findings_.find({place_.first, row, place_.second});
      const bool flawed = finding != nullptr && (finding->is_likely() || finding->cause <= Cause::flaw);
      if (values_.column().state(row) == State::value && !flawed)
        sound.emplace(values_.column().spelling(row), values_.rows_like(row));
    }
    if (allowed.empty()) {
      for (const auto& [text, rows] : sound) allowed.push_back({text, rows});
    } else {
      for (Speller::Allowed& value : allowed) value.rows = sound[value.text];
    }
    return allowed;
  }

  // Those that have the column's type and break no clause about this column alone, in rising order.
  std::vector<std::string> keep_valid(const std::vector<std::string>& texts) {
    if (texts.empty()) return {};
    Column column = read_as(texts, field_.type);
    if (field_.mostly) column.reread = share(read_as(texts, *field_.mostly));
    std::vector<bool> broken(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i)
      broken[i] = column.state(i) != State::value ||
                  (clause_ == nullptr && column.reread && column.reread->state(i) != State::value);
    Table trial{.rows = texts.size(), .schema = scene_.table(place_.first).schema};
    trial.columns.resize(trial.schema.size());
    trial.columns[place_.second] = share(std::move(column));
    const auto table = std::make_shared<const Table>(std::move(trial));
    for (std::uint32_t rule = 0; rule < scene_.program.rules.size(); ++rule) {
      for (const Clause& clause : scene_.clauses(rule)) {
        const ir::Atom& atom = scene_.program.rules[rule].premise.atoms[0];
        if (!is_flaw(scene_, clause) || Place{atom.relation, clause.roles[0].column} != place_) continue;
        const Tuples failed = filter_tuples(Tuples::all_rows(atom.var, table), clause.conditions, scene_.runtime);
        for (std::size_t item = 0; item < failed.size; ++item) broken[failed.bindings[0].row(item)] = true;
      }
    }
    std::vector<std::string> valid;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (!broken[i]) valid.push_back(texts[i]);
    }
    std::ranges::sort(valid);
    return valid;
  }

  Scene& scene_;
  const Findings& findings_;
  Place place_;
  const Clause* clause_;
  const Field& field_;
  const ColumnValues& values_;
};

// Another column's spelling will not do for a typed cell: 04/02 and 4,125 may mean something else there.
std::string copy_of(const Scene& scene, Cell witness, Cell cell, std::map<Place, Translator>& translators) {
  const Place place{cell.relation, cell.column};
  if (witness.column == whole_row || cell.column == whole_row || Place{witness.relation, witness.column} == place)
    return scene.spelling(witness);
  const Column& column = *scene.table(cell.relation).columns[cell.column];
  const Value value = scene.table(witness.relation).columns[witness.column]->value(witness.row);
  if (value.state != State::value || value.type.kind == Kind::text || column.type.kind == Kind::text)
    return scene.spelling(witness);
  return translators.try_emplace(place, column).first->second.spell(value);
}

// The value that an equality within the row demands. False if the clause is no such equality.
bool suggest_implied(Scene& scene, Place place, const Clause& clause, const Suspected& suspects) {
  const std::vector<ir::Atom>& atoms = scene.program.rules[clause.rule].premise.atoms;
  if (atoms.size() != 1 || atoms[0].relation != place.first) return false;
  const ir::ExprPtr demanded = clause.value_demanded_of(atoms[0].var, place.second);
  if (!demanded) return false;
  Buffer<RowId> rows;
  for (const Suspect* suspect : suspects) rows.push_back(suspect->cell.row);
  const ColumnPtr values = column_of(demanded, scene.rows_of(atoms[0], std::move(rows)), scene.runtime);
  const Translator translator(*scene.table(place.first).columns[place.second]);
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    if (values->state(i) == State::value) suspects[i]->suggestion = translator.spell(values->value(i));
  }
  return true;
}

}  // namespace

void suggest(Scene& scene, const Findings& findings, std::span<Suspect> suspects) {
  std::map<std::pair<Place, const Clause*>, Suspected> open;
  std::map<Place, Translator> translators;
  for (Suspect& suspect : suspects) {
    const Cell cell = suspect.cell;
    const Finding* finding = findings.find(cell);
    if (finding == nullptr || finding->cause == Cause::trait) continue;
    if (finding->cause == Cause::swap && finding->witness) {
      suspect.suggestion = scene.spelling(*finding->witness);
    } else if (finding->witness && !findings.is_likely(*finding->witness)) {
      suspect.suggestion = copy_of(scene, *finding->witness, cell, translators);
    } else if (scene.is_triple(cell)) {
      suspect.remove = suspect.likely && finding->removable;
    } else if (cell.column != whole_row) {
      open[{{cell.relation, cell.column}, finding->clause}].push_back(&suspect);
    }
  }
  for (auto& [key, cells] : open) {
    const auto [place, clause] = key;
    if (clause != nullptr && suggest_implied(scene, place, *clause, cells)) continue;
    const Column& column = *scene.table(place.first).columns[place.second];
    const bool by_itself =
        clause != nullptr &&
        (is_flaw(scene, *clause) || (clause->demand && clause->demand->op == ir::Op::in) || parent_of(*clause));
    std::erase_if(cells, [&](const Suspect* suspect) {
      const State state = column.state(suspect->cell.row);
      return state == State::null ||
             (state == State::value &&
              !((by_itself || findings.find(suspect->cell)->cause == Cause::misfit) && suspect->likely));
    });
    if (!cells.empty()) Respelling(scene, findings, place, clause).run(cells);
  }
}

}  // namespace limno::blame
