#include <memory>

#include "cli/command.h"
#include "limno/limno.h"

namespace limno::cli {
namespace {

Command check_command() {
  const auto options = std::make_shared<CheckOptions>();
  return {
      .name = "check",
      .summary = "Find the rows that break the rules",
      .examples =
          "limno check accounts.limno\n"
          "limno check tax.limno tax=today.csv --violations found.csv --report tax.html",
      .arguments =
          {
              rules_argument(options->rules),
              data_argument(options->data),
              {"--only", "NAME", "Run only this rule; repeatable", &options->only},
              {"--examples", "N", "Examples for each rule (default: up to 5)", &options->examples},
              {"--fail-fast", "", "Stop after the first rule that fails", &options->fail_fast},
              {"--violations", "FILE", "Write every violation, as .jsonl, .csv or .parquet", &options->violations},
              {"--baseline", "FILE", "Fail only on what this --violations file does not list", &options->baseline},
              {"--split", "FOLDER", "Copy each source's rows to FOLDER/good and FOLDER/bad", &options->split},
              {"--report", "FILE", "Write a .json, JUnit .xml or .html report; repeatable", &options->reports},
          },
      .run = calling(check, options),
  };
}

Command discover_command() {
  const auto options = std::make_shared<DiscoverOptions>();
  return {
      .name = "discover",
      .summary = "Find the rules that the data mostly obeys",
      .examples =
          "limno discover orders.csv -o orders.limno\n"
          "limno discover lake/ -o lake.limno --kinds key,reference\n"
          "limno discover --rules known.limno -o more.limno --top 20",
      .arguments =
          {
              {"DATA", "", "PATH or NAME=PATH of each table or graph, or a folder of them", &options->data},
              {"-o,--output", "RULES", "The rules file to write", &options->output, true},
              {"--rules", "FILE", "Known rules to build on, with their sources and models", &options->rules},
              {"--top,--max-rules", "N", "Write only the best N rules", &options->top},
              {"--min-confidence", "SHARE", "The least share of rows that obey (default: 0.9)",
               &options->min_confidence},
              {"--kinds", "LIST", "Only these kinds, such as key,dependency,format", &options->kinds},
              {"--time", "SECONDS", "The budget for the search (default: 60)", &options->seconds},
              {"--seed", "N", "Chooses the samples (default: 0)", &options->seed},
              {"--with", "OPTIONS", "Source options, as in a rules file; repeatable", &options->with},
          },
      .run = calling(discover, options),
  };
}

Command explain_command() {
  const auto options = std::make_shared<ExplainOptions>();
  return {
      .name = "explain",
      .summary = "Say what each rule means and how it will be checked",
      .examples =
          "limno explain accounts.limno\n"
          "limno explain accounts.limno --only level_order --sql postgres",
      .arguments =
          {
              rules_argument(options->rules),
              data_argument(options->data),
              {"--only", "NAME", "Explain only this rule; repeatable", &options->only},
              one_of("duckdb postgres spark",
                     {"--sql", "DIALECT", "Print the queries, for duckdb, postgres or spark", &options->sql}),
          },
      .run = calling(explain, options),
  };
}

Command profile_command() {
  const auto options = std::make_shared<ProfileOptions>();
  return {
      .name = "profile",
      .summary = "Describe the columns of a table, or the classes and properties of a graph",
      .examples =
          "limno profile orders.csv\n"
          "limno profile places.ttl\n"
          "limno profile exports/*.csv --report profile.html",
      .arguments =
          {
              {"DATA", "", "PATH or NAME=PATH of each table: a file, folder, glob or URL", &options->data, true},
              {"--with", "OPTIONS", "Source options, as in a rules file; may be repeated", &options->with},
              {"--report", "FILE", "Also write a .json or .html report; may be repeated", &options->reports},
          },
      .run = calling(profile, options),
  };
}

Command suspects_command() {
  const auto options = std::make_shared<SuspectsOptions>();
  return {
      .name = "suspects",
      .summary = "Rank the cells and triples that are to blame, and suggest fixes",
      .examples =
          "limno suspects accounts.limno\n"
          "limno suspects tax.limno tax=today.csv --likely -o suspects.csv",
      .arguments =
          {
              {"RULES", "", "The rules file, or a workspace", &options->rules, true},
              data_argument(options->data),
              {"--top", "N", "List the first N (default: 20, and all in a file)", &options->top},
              {"--all", "", "List every suspect", &options->all},
              {"--likely", "", "List only those that are likely wrong", &options->likely},
              one_of("likelihood count",
                     {"--rank", "ORDER", "By likelihood (default), or by count of violations", &options->rank}),
              {"--only", "NAME", "Heed only this rule; repeatable", &options->only},
              {"-o,--output", "FILE", "Write them as .csv, .jsonl or .parquet", &options->output},
          },
      .run = calling(suspects, options),
  };
}

Command repair_command() {
  const auto options = std::make_shared<RepairOptions>();
  return {
      .name = "repair",
      .summary = "Write copies of the data with the likely errors mended",
      .examples =
          "limno repair accounts.limno -o repaired\n"
          "limno repair tax.limno tax=today.csv --min-score 0.3 -o repaired",
      .arguments =
          {
              {"RULES", "", "The rules file, or a workspace", &options->rules, true},
              data_argument(options->data),
              {"-o,--output", "FOLDER", "Write the copies and changes.csv here", &options->output, true},
              {"--min-score", "SCORE", "Also mend other suspects with this score, from 0 to 1", &options->min_score},
              {"--decisions-only", "", "Of a workspace: apply no suggestion", &options->decisions_only},
              {"--only", "NAME", "Heed only this rule; repeatable", &options->only},
          },
      .run = calling(repair, options),
  };
}

Command entities_command() {
  const auto options = std::make_shared<EntitiesOptions>();
  return {
      .name = "entities",
      .summary = "Cluster the rows that the rules say are the same",
      .examples =
          "limno entities people.limno -o entities.csv --golden people.csv\n"
          "limno entities products.limno -o matches.csv --one-to-one --merges why.csv",
      .arguments =
          {
              rules_argument(options->rules),
              data_argument(options->data),
              {"-o,--output", "FILE", "Write each row's entity, as .csv, .jsonl or .parquet", &options->output, true},
              {"--one-to-one", "", "Never merge two rows of one table", &options->one_to_one},
              {"--golden", "FILE", "Write one merged record for each entity", &options->golden},
              {"--merges", "FILE", "Write each merge, with its rule and score", &options->merges},
          },
      .run = calling(entities, options),
  };
}

Command exchange_command() {
  const auto options = std::make_shared<ExchangeOptions>();
  return {
      .name = "exchange",
      .summary = "Write what a warehouse must hold, by its maps",
      .examples =
          "limno exchange load.limno -o expected\n"
          "limno exchange load.limno orders=today.csv --surrogate-keys -o to_load",
      .arguments =
          {
              rules_argument(options->rules),
              data_argument(options->data),
              {"-o,--output", "FOLDER", "Write a CSV file for each target here", &options->output, true},
              {"--surrogate-keys", "", "Number the unknown ids, so that the tables can be loaded",
               &options->surrogate_keys},
              {"--no-core", "", "Keep the facts that others imply", &options->no_core},
              {"--max-steps", "N", "Give up after making this many facts; maps with a cycle need it",
               &options->max_steps},
              {"--budget", "N", "Try at most this many candidates for one block of facts", &options->budget},
          },
      .run = calling(exchange, options),
  };
}

Command reconcile_command() {
  const auto options = std::make_shared<ReconcileOptions>();
  return {
      .name = "reconcile",
      .summary = "Compare a warehouse with what the maps make of its sources",
      .examples =
          "limno reconcile load.limno\n"
          "limno reconcile load.limno sale=today.csv --findings found.csv --report load.html",
      .arguments =
          {
              rules_argument(options->rules),
              data_argument(options->data),
              {"--examples", "N", "Examples of each kind of finding (default: up to 5)", &options->examples},
              {"--findings", "FILE", "Write every finding, as .jsonl, .csv or .parquet", &options->findings},
              {"--split", "FOLDER", "Copy each target's rows to FOLDER/good and FOLDER/bad", &options->split},
              {"--master", "FILE", "Write what the warehouse should hold, as one table", &options->master},
              {"--fact", "TARGET", "What --master joins out from (default: inferred)", &options->fact},
              {"--report", "FILE", "Write a .json, JUnit .xml or .html report; repeatable", &options->reports},
              {"--max-steps", "N", "Chase a cyclic mapping, making at most N facts", &options->max_steps},
              {"--budget", "N", "Candidates for each search (default: 1000000)", &options->budget},
          },
      .run = calling(reconcile, options),
  };
}

Command query_command() {
  const auto options = std::make_shared<QueryOptions>();
  return {
      .name = "query",
      .summary = "Run a SPARQL SELECT over the union of some graphs",
      .examples =
          "limno query places.nt.gz --sparql 'SELECT ?a ?b WHERE { ?a owl:sameAs ?b } LIMIT 10'\n"
          "limno query films.ttl people.ttl --sparql @cast.rq -o cast.csv",
      .arguments =
          {
              {"DATA", "", "PATH or NAME=PATH of each graph, or - for standard input", &options->data, true},
              {"--sparql", "TEXT", "The query, or @FILE to read it from a file", &options->sparql, true},
              {"-o,--output", "FILE", "Write the solutions, as .csv, .jsonl or .parquet", &options->output},
              {"--with", "OPTIONS", "Source options, as in a rules file; repeatable", &options->with},
          },
      .run = calling(query, options),
  };
}

Command convert_command() {
  const auto options = std::make_shared<ConvertOptions>();
  return {
      .name = "convert",
      .summary = "Write a table as Limno reads it",
      .examples =
          "limno convert export.xlsx -o export.parquet\n"
          "limno convert prices.txt -o prices.csv --with 'delimiter = \";\", decimal = \",\"'",
      .arguments =
          {
              {"DATA", "", "A file, folder, glob or URL, or - for standard input", &options->data, true},
              {"-o,--output", "FILE", "The .csv, .jsonl, .parquet, .nt or .nq file to write", &options->output, true},
              {"--with", "OPTIONS", "Source options, as in a rules file; repeatable", &options->with},
          },
      .run = calling(convert, options),
  };
}

Command index_command() {
  const auto options = std::make_shared<IndexOptions>();
  return {
      .name = "index",
      .summary = "Build or refresh the join index of a folder of tables",
      .examples = "limno index lake -o lake.index",
      .arguments =
          {
              {"LAKE", "", "A folder of tables, at any depth", &options->lake, true},
              {"-o,--output", "INDEX", "The index's folder; if it exists, only changes are read", &options->output,
               true},
          },
      .run = calling(limno::index, options),
  };
}

Command search_command() {
  const auto options = std::make_shared<SearchOptions>();
  return {
      .name = "search",
      .summary = "Find the tables of a lake that a table can be joined with",
      .examples =
          "limno search lake.index votes.csv\n"
          "limno search lake.index votes.csv --on county,year --top 10",
      .arguments =
          {
              {"INDEX", "", "What `limno index` wrote", &options->index, true},
              {"DATA", "", "The table whose keys are looked for", &options->data, true},
              {"--on", "COLUMN", "Its key, or several columns as A,B (default: suggest keys)", &options->on},
              one_of("exact minhash hybrid",
                     {"--method", "NAME", "exact (the default), minhash or hybrid", &options->method}),
              {"--top", "N", "The most candidates (default: 30, or 3 for a suggested key)", &options->top},
              {"--threshold", "SHARE", "The least share of the keys to find (default: 0.2)", &options->threshold},
              {"--literal", "", "Tell keys apart by case, spaces and zeros", &options->literal},
              {"--fuzzy", "", "Also match names that are spelt a little differently", &options->fuzzy},
              {"--with", "OPTIONS", "Source options, as in a rules file; repeatable", &options->with},
          },
      .run = calling(limno::search, options),
  };
}

Command tabulate_command() {
  const auto options = std::make_shared<TabulateOptions>();
  return {
      .name = "tabulate",
      .summary = "Turn a graph into a lake of tables",
      .examples =
          "limno tabulate places.ttl -o lake\n"
          "limno tabulate facts.nt.gz types.nt.gz --shape class --subtables -o lake",
      .arguments =
          {
              {"DATA", "", "PATH or NAME=PATH of each graph, or - for standard input", &options->data, true},
              {"-o,--output", "FOLDER", "Write the CSV files here", &options->output, true},
              one_of("binary class", {"--shape", "SHAPE", "A table for each predicate (binary, the default) or class",
                                      &options->shape}),
              {"--subtables", "", "Also write each two and three columns of a class", &options->subtables},
              {"--min-rows", "N", "Write no smaller table (default: 1, and 100 for sub-tables)", &options->min_rows},
              {"--with", "OPTIONS", "Source options, as in a rules file; repeatable", &options->with},
          },
      .run = calling(tabulate, options),
  };
}

Command import_command() {
  const auto options = std::make_shared<ImportFilesOptions>();
  return {
      .name = "import",
      .summary = "Translate other tools' rules into a rules file",
      .examples =
          "limno import orders.odcs.yaml -o orders.limno\n"
          "limno import shapes.ttl -o shapes.limno\n"
          "limno import constraints.txt --table hospital -o hospital.limno",
      .arguments =
          {
              {"FILE", "", "An ODCS, Frictionless, SHACL or HoloClean file, or a ChaseBench folder", &options->files,
               true},
              {"-o,--output", "RULES", "The rules file to write", &options->output, true},
              {"--table", "NAME", "The source that SHACL or HoloClean rules are about", &options->table},
          },
      .run = calling(import_files, options),
  };
}

Command train_command() {
  const auto options = std::make_shared<TrainOptions>();
  return {
      .name = "train",
      .summary = "Fit a model that tells whether two records are the same thing",
      .examples =
          "limno train people.csv -o people.model\n"
          "limno train ours.csv theirs.csv --labels pairs.csv --id sku -o products.model",
      .arguments =
          {
              {"LEFT", "", "A table: a file, folder, glob or URL", &options->left, true},
              {"RIGHT", "", "The table to match it with (default: itself)", &options->right},
              {"-o,--output", "MODEL", "The model file to write", &options->output, true},
              {"--labels", "FILE", "Rows of left id, right id and 0 or 1; repeatable", &options->labels},
              {"--id", "COLUMN", "What labels refer to; never a feature (default: id)", &options->id},
              {"--embedding", "NAME", "With labels, also compare by this embedding model", &options->embedding},
              {"--with", "OPTIONS", "Source options, as in a rules file; repeatable", &options->with},
          },
      .run = calling(train, options),
  };
}

Command predict_command() {
  const auto options = std::make_shared<PredictOptions>();
  return {
      .name = "predict",
      .summary = "Predict for new rows, with a pipeline that augment saved",
      .examples =
          "limno predict price.pipeline today.csv -o priced.csv\n"
          "limno predict price.pipeline today.csv --lake /mnt/lake -o priced.parquet",
      .arguments =
          {
              {"PIPELINE", "", "The file that `limno augment --save` wrote", &options->pipeline, true},
              {"DATA", "", "The new rows: a file, folder, glob or URL", &options->data, true},
              {"-o,--output", "FILE", "Write them with predictions, as .csv, .jsonl or .parquet", &options->output},
              {"--features", "FILE", "Write the inputs of the model, to fit another on", &options->features},
              {"--lake", "FOLDER", "Where the lake is now, if it has moved", &options->lake},
              {"--with", "OPTIONS", "Source options, as in a rules file; repeatable", &options->with},
          },
      .run = calling(predict, options),
  };
}

}  // namespace

std::vector<Command> all_commands() {
  std::vector<Command> commands = {
      check_command(), explain_command(),  profile_command(), discover_command(), suspects_command(), repair_command(),
      train_command(), entities_command(), query_command(),   convert_command(),  import_command(),
  };
  commands.push_back(exchange_command());
  commands.push_back(reconcile_command());
  commands.push_back(index_command());
  commands.push_back(search_command());
  commands.push_back(augment_command());
  commands.push_back(tabulate_command());
  for (Command& command : workspace_commands()) commands.push_back(std::move(command));
  commands.push_back(serve_command());
  commands.push_back(predict_command());
  return commands;
}

}  // namespace limno::cli
