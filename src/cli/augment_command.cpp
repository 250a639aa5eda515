#include <memory>

#include "cli/command.h"
#include "limno/augment.h"

namespace limno::cli {

Command augment_command() {
  const auto options = std::make_shared<AugmentOptions>();
  return {
      .name = "augment",
      .summary = "Join the tables of a lake that help to predict a column",
      .examples =
          "limno augment lake.index flats.csv --on postcode --target rent\n"
          "limno augment lake.index flats.csv --on postcode --target rent -o wider.csv --save rent.pipeline\n"
          "limno augment lake.index hdi.csv --on geo,time --target hdi --compare --report hdi.html",
      .arguments =
          {
              {"INDEX", "", "The folder that `limno index` wrote", &options->index, true},
              {"DATA", "", "The base table: a file, folder, glob or URL", &options->data, true},
              {"--on", "COLUMN", "Its key: a column, or several with commas between", &options->on, true},
              {"--target", "COLUMN", "The column to predict", &options->target, true},
              one_of("regression classification",
                     {"--task", "KIND", "regression or classification (default: by its values)", &options->task}),
              {"--ignore", "COLUMN", "Do not learn from this column of DATA; repeatable", &options->ignore},
              one_of("none containment best full greedy auto",
                     {"--select", "NAME", "none, containment, best, full, greedy or auto (default)", &options->select}),
              one_of("first mean dfs", {"--aggregate", "NAME", "first, mean (default) or dfs", &options->aggregate}),
              one_of("linear boosted", {"--model", "NAME", "linear or boosted (default)", &options->model}),
              {"--splits", "N", "Times to hold out a fifth of the keys (default: 5)", &options->splits},
              {"--seed", "N", "Chooses the splits (default: 0)", &options->seed},
              {"--compare", "", "Also score the other methods, on the same splits", &options->compare},
              {"-o,--output", "FILE", "Write DATA and its joins, as .csv, .jsonl or .parquet", &options->output},
              {"--save", "PIPELINE", "Write the fitted pipeline, for `limno predict`", &options->save},
              {"--report", "FILE", "Write a .json or .html report; repeatable", &options->reports},
              one_of("exact minhash hybrid",
                     {"--method", "NAME", "Retrieve by exact (default), minhash or hybrid", &options->method}),
              {"--top", "N", "The most candidates (default: 30)", &options->top},
              {"--threshold", "SHARE", "The least containment (default: 0.2)", &options->threshold},
              {"--literal", "", "Compare keys as they are written", &options->literal},
              {"--fuzzy", "", "Also match keys that are spelt a little differently", &options->fuzzy},
              {"--with", "OPTIONS", "Source options, as in a rules file; repeatable", &options->with},
          },
      .run = calling(augment, options),
  };
}

}  // namespace limno::cli
