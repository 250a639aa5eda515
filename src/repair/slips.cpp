#include "repair/slips.h"

#include <algorithm>

#include "base/text.h"
#include "match/text_measures.h"
#include "repair/spelling.h"

namespace limno::blame {
namespace {

// Hardly one cell in twenty holds any one slip.
constexpr std::uint32_t rows_per_slip = 20;
// Beyond these a column holds names or prose, and no categories.
constexpr std::size_t most_values = 5000, most_categories = 500, longest_category = 200;
constexpr double most_novelty = 0.1, score_if_far_apart = 0.75, score_if_doubtful = 0.45, stray_score = 0.3;
// A slip is taken for one in a column with a tail of rare values only if so long a text is a single edit away.
constexpr std::size_t long_text = 10;
// A value that resembles nothing is listed only if it is this much rarer than every common one.
constexpr std::uint32_t far_commoner = 100;

struct Category {
  RowId row = 0;
  std::uint32_t rows = 0;
  std::u32string text, words;  // in lower case; `words` has no digits
};

// Stricter than looks_alike, since no rule backs it: one edit in five characters.
bool are_close(const Category& a, const Category& b) {
  const std::size_t most = std::min(a.text.size(), b.text.size()) / 5;
  return levenshtein(a.text, b.text, most) <= most;
}

// A rare value may be right, however close it is: it recurs with several edits, or the column has many rare values.
bool is_doubtful(const Category& value, const Category& meant, bool has_tail) {
  const std::size_t edits = levenshtein(value.text, meant.text, 1);
  if (edits > 1) return has_tail || value.rows > 2;
  return edits == 1 && has_tail && value.text.size() < long_text;
}

void find_in_column(Scene& scene, Place place, Findings& findings) {
  const ColumnValues& values = scene.values(place.first, place.second);
  if (values.novelty() > most_novelty) return;
  std::vector<Category> all;
  for (const RowId row : values.first_rows()) {
    const std::u32string text = code_points(ascii_lower(values.column().spelling(row)));
    if (values.is_null(row) || text.size() > longest_category) continue;
    Category& category = all.emplace_back(Category{row, values.rows_like(row), text, text});
    std::erase_if(category.words, [](char32_t c) { return c >= '0' && c <= '9'; });
  }
  std::ranges::stable_sort(all, std::greater(), &Category::rows);
  const std::span common(all.begin(),
                         std::ranges::find_if(all, [](const Category& it) { return it.rows < rows_per_slip; }));
  if (common.empty() || common.size() > most_categories) return;

  // Where common values look like each other, so may a rare one that is right.
  double crowded = 0;
  std::vector<std::pair<const Category*, const Category*>> slips;  // with what was meant
  std::vector<const Category*> unrelated;
  for (const Category& value : all) {
    scene.runtime.context.check_cancelled();
    std::vector<const Category*> near;
    for (const Category& other : common) {
      if (&other != &value && are_close(value, other)) near.push_back(&other);
    }
    if (near.empty()) {
      if (value.rows < rows_per_slip) unrelated.push_back(&value);
      continue;
    }
    if (near.front()->rows / rows_per_slip < value.rows) {
      crowded += value.rows >= rows_per_slip && near.front()->rows >= value.rows / rows_per_slip ? 1 : 0;
    } else if (near.size() == 1 || near[0]->rows / rows_per_slip >= near[1]->rows) {
      // Another number makes another value.
      if (value.words != near.front()->words || value.text == near.front()->text)
        slips.emplace_back(&value, near.front());
    }
  }
  const double score = score_if_far_apart * (1 - 2 * crowded / static_cast<double>(common.size()));
  const bool has_tail = unrelated.size() >= 10 && unrelated.size() > 2 * slips.size();
  std::unordered_map<RowId, Finding> by_value;
  for (const auto& [value, meant] : slips) {
    if (score < worth_listing) break;
    by_value[values.id(value->row)] = {
        .score = is_doubtful(*value, *meant, has_tail) ? std::min(score, score_if_doubtful) : score,
        .cause = Cause::slip,
        .witness = Cell{place.first, meant->row, place.second},
        .others = meant->rows};
  }
  std::uint32_t usual_rows = 0;
  for (const Category& value : common) usual_rows += value.rows;
  for (const Category* value : unrelated) {
    if (!has_tail && value->rows <= common.back().rows / far_commoner)
      by_value[values.id(value->row)] = {.score = stray_score, .cause = Cause::stray, .others = usual_rows};
  }
  for (RowId row = 0; row < values.column().size && !by_value.empty(); ++row) {
    const auto found = by_value.find(values.id(row));
    if (found != by_value.end()) findings.add({place.first, row, place.second}, found->second);
  }
}

}  // namespace

bool may_hold_categories(const Table& table, ColumnId id) {
  const Column* column = table.columns[id].get();
  return column != nullptr && column->type.kind == Kind::text && column->dictionary->size() <= most_values;
}

void find_slips(Scene& scene, Findings& findings) {
  for (ir::RelationId relation = 0; relation < scene.program.relations.size(); ++relation) {
    if (!scene.holds_cells(relation)) continue;
    const Table& table = scene.table(relation);
    for (ColumnId id = 0; id < table.columns.size() && table.rows > rows_per_slip; ++id) {
      if (may_hold_categories(table, id)) find_in_column(scene, {relation, id}, findings);
    }
  }
}

}  // namespace limno::blame
