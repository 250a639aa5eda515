#include <array>
#include <numeric>
#include <stdexcept>

#include "workspace/storage/row_file.h"

namespace limno::storage {
namespace {

class RowEncoder {
 public:
  RowEncoder(const Table& table, const Context& context) : table_(table), context_(context) {}

  Draft run() && {
    add_numbers();
    columns_ = table_.columns;
    columns_.resize(table_.schema.size());
    for (ColumnId id = 0; id < columns_.size(); ++id) trim_dictionary(id);
    for (const ColumnPtr& column : columns_) layout_.columns.push_back(add_column(column));
    add_origins();
    if (table_.lineage) {
      layout_.lineage_offsets = add_array(draft_, table_.lineage->offsets);
      layout_.lineage_rows = add_array(draft_, table_.lineage->rows);
    }
    draft_.add_directory(layout_.pack());
    return std::move(draft_);
  }

 private:
  void add_numbers() {
    const auto rows = static_cast<RowId>(table_.rows);
    const Origins& origins = table_.origins;
    for (RowId row = 1; row < rows; ++row) {
      if (origins.number(row) <= origins.number(row - 1))
        throw std::logic_error("the numbers of stored rows must rise");
    }
    if (rows == 0) return;
    layout_.numbers = {.count = rows, .first = origins.number(0), .last = origins.number(rows - 1)};
    if (layout_.numbers.last - layout_.numbers.first == rows - 1) return;
    Buffer<RowId> numbers(rows);
    for (RowId row = 0; row < rows; ++row) numbers[row] = origins.number(row);
    layout_.numbers = Numbers::add(draft_, draft_.keep(std::move(numbers)));
  }

  static DictionaryPtr some_texts(const Dictionary& texts, std::span<const RowId> codes) {
    auto some = std::make_shared<Dictionary>();
    for (const RowId code : codes) some->append(texts[code]);
    return some;
  }

  static Column copy_of(const Column& column) {
    Buffer<RowId> rows(column.size);
    std::iota(rows.begin(), rows.end(), 0);
    return column.take(rows);
  }

  // A few rows of a large table still have its dictionary. Columns that share one go on sharing it.
  void trim_dictionary(ColumnId first) {
    const DictionaryPtr texts = columns_[first] ? columns_[first]->dictionary : nullptr;
    if (!texts) return;
    std::vector<ColumnId> users;
    for (ColumnId id = 0; id < columns_.size(); ++id) {
      if (columns_[id] && columns_[id]->dictionary == texts) users.push_back(id);
    }
    if (texts->size() <= users.size() * table_.rows) return;
    std::vector<Column> copies;
    std::vector<IntVector*> codes;
    for (const ColumnId id : users) copies.push_back(copy_of(*columns_[id]));
    for (Column& copy : copies) codes.push_back(&copy.ints);
    const Buffer<RowId> used = renumber_codes(codes);
    const DictionaryPtr trimmed = some_texts(*texts, used);
    for (std::size_t i = 0; i < users.size(); ++i) {
      copies[i].dictionary = trimmed;
      if (copies[i].reread) copies[i].reread = share(copies[i].reread->take(used));
      columns_[users[i]] = share(std::move(copies[i]));
    }
  }

  std::size_t add_texts(const DictionaryPtr& texts) {
    const auto known = std::ranges::find(dictionaries_, texts);
    if (known != dictionaries_.end()) return static_cast<std::size_t>(known - dictionaries_.begin());
    dictionaries_.push_back(draft_.keep(texts));
    const char* const start = texts->size() > 0 ? (*texts)[0].data() : nullptr;
    IntVector offsets(texts->size() + 1, 0, texts->bytes());
    std::size_t bytes = 0;
    offsets.visit([&]<typename T>(T* out) {
      out[0] = 0;
      for (std::size_t code = 0; code < texts->size(); ++code)
        out[code + 1] = static_cast<T>(bytes += (*texts)[code].size());
    });
    layout_.texts.push_back(
        {add_array(draft_, std::span(start, bytes)), add_array(draft_, draft_.keep(std::move(offsets)))});
    return layout_.texts.size() - 1;
  }

  std::optional<std::size_t> add_column(ColumnPtr column) {
    if (!column) return std::nullopt;
    context_.check_cancelled();
    if (!column->spelling_codes.empty() && column->spellings->size() > column->size) {
      Column copy = copy_of(*column);
      copy.spellings = some_texts(*copy.spellings, renumber_codes(std::array{&copy.spelling_codes}));
      column = share(std::move(copy));
    }
    draft_.keep(column);
    StoredColumn stored{.type = column->type,
                        .size = column->size,
                        .style = column->style,
                        .ints = add_array(draft_, column->ints),
                        .reals = add_array(draft_, column->reals),
                        .states = add_array(draft_, column->states),
                        .places = add_array(draft_, column->places),
                        .spelling_codes = add_array(draft_, column->spelling_codes),
                        .reread = add_column(column->reread)};
    if (column->dictionary) stored.dictionary = add_texts(column->dictionary);
    if (!column->spelling_codes.empty()) stored.spellings = add_texts(column->spellings);
    layout_.cells.push_back(stored);
    return layout_.cells.size() - 1;
  }

  void add_origins() {
    const std::vector<Origins::File>& files = table_.origins.files();
    DictionaryBuilder names;
    const std::uint32_t no_file = names.intern("");
    std::vector<std::uint32_t> codes;
    for (const Origins::File& file : files) codes.push_back(names.intern(file.name));

    std::vector<Buffer<OriginMark>> found(count_morsels(table_.rows));
    parallel_ranges(context_, table_.rows, [&](std::size_t begin, std::size_t end, unsigned) {
      auto started = static_cast<std::size_t>(std::ranges::upper_bound(files, begin, {}, &Origins::File::first_row) -
                                              files.begin());
      Buffer<OriginMark> marks;
      for (auto row = static_cast<RowId>(begin); row < end; ++row) {
        while (started < files.size() && files[started].first_row <= row) ++started;
        add_mark(marks, {row, started > 0 ? codes[started - 1] : no_file, table_.origins.line(row).value_or(0)});
      }
      found[begin / morsel_rows] = std::move(marks);
    });
    Buffer<OriginMark> marks;
    for (const Buffer<OriginMark>& some : found) {
      for (const OriginMark& mark : some) add_mark(marks, mark);
    }
    layout_.marks = add_array(draft_, draft_.keep(std::move(marks)));
    layout_.files = add_texts(std::move(names).finish());
  }

  const Table& table_;
  const Context& context_;
  std::vector<ColumnPtr> columns_;
  std::vector<DictionaryPtr> dictionaries_;  // as the layout's texts
  RowLayout layout_;
  Draft draft_;
};

}  // namespace

Draft encode_rows(const Table& rows, const Context& context) { return RowEncoder(rows, context).run(); }

}  // namespace limno::storage
