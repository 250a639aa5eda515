#include "io/arrow_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <numeric>
#include <stdexcept>

#include "io/columnar/arrow_module.h"
#include "io/columnar/arrow_owner.h"
#include "io/columnar/column_filler.h"
#include "io/header.h"
#include "io/loans.h"

namespace limno {
namespace {

struct Leaf {
  std::string name;
  std::vector<int> path;
  Type type;
  Typing typing = Typing::stored;
};

void collect_leaves(const ArrowShape& parent, const Leaf& above, std::vector<Leaf>& leaves) {
  for (std::size_t i = 0; i < parent.children.size(); ++i) {
    const ArrowShape& child = parent.children[i];
    Leaf leaf{above.path.empty() ? child.name : above.name + '.' + child.name, above.path, child.type};
    leaf.path.push_back(static_cast<int>(i));
    if (child.layout == Layout::structure && !child.children.empty()) {
      collect_leaves(child, leaf, leaves);
      continue;
    }
    const ArrowShape& values = child.decoded();
    if (values.layout == Layout::null || values.reading == ArrowShape::Reading::digits) leaf.typing = Typing::inferred;
    leaves.push_back(std::move(leaf));
  }
}

std::vector<Leaf> leaves_of(const ArrowSchema& schema, const std::string& file, std::vector<SourceNote>& notes) {
  const ArrowShape root = parse_shape(schema);
  if (root.layout != Layout::structure) throw std::runtime_error("it is a single array, and not a table");
  std::vector<Leaf> leaves;
  collect_leaves(root, {}, leaves);
  if (leaves.size() > max_columns) {
    throw std::runtime_error(fmt::format("it has more than {} columns, which is the limit", with_commas(max_columns)));
  }
  TextRow names;
  for (const Leaf& leaf : leaves) names.push_back(leaf.name);
  names = name_columns({&names, 1}, leaves.size(), file, notes);
  for (std::size_t i = 0; i < leaves.size(); ++i) leaves[i].name = names[i];
  return leaves;
}

// Consecutive row groups or batches, which become one Part.
struct BatchRange {
  std::size_t begin = 0, end = 0, rows = 0;
};

// Few, since one long stretch of a column needs no uniting, but enough to keep all threads busy.
std::vector<BatchRange> stretches_of(std::span<const std::int64_t> rows, std::size_t columns, unsigned threads) {
  std::size_t total = 0;
  for (const std::int64_t count : rows) {
    if (count < 0) throw std::runtime_error("it has a negative number of rows");
    total += static_cast<std::size_t>(count);
    if (total > max_rows) {
      throw std::runtime_error(fmt::format("it has more than {} rows, which is the limit", with_commas(max_rows)));
    }
  }
  const std::size_t tasks = threads == 1 ? 1 : std::size_t{3} * threads;
  const std::size_t wanted = columns == 0 ? 1 : (tasks + columns - 1) / columns;
  const std::size_t enough = std::max(morsel_rows, (total + wanted - 1) / wanted);
  std::vector<BatchRange> stretches(1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (stretches.back().rows >= enough) stretches.push_back({.begin = i});
    stretches.back().end = i + 1;
    stretches.back().rows += static_cast<std::size_t>(rows[i]);
  }
  return stretches;
}

Column read_stretch(const ColumnarFile& file, const Leaf& leaf, const BatchRange& stretch, const Context& context) {
  ColumnFiller filler(leaf.type, stretch.rows);
  for (std::size_t part = stretch.begin; part < stretch.end; ++part) {
    filler.forget_dictionary();
    file.read(part, leaf.path, [&](const ArrowSchema& schema, const ArrowArray& cells) {
      context.check_cancelled();
      const ArrowShape shape = parse_shape(schema);
      const bool nested = leaf.path.size() > 1 && shape.layout == Layout::structure;
      if (!nested && is_exact(shape.type.kind) != is_exact(leaf.type.kind)) {
        throw std::runtime_error("the cells of " + leaf.name + " do not have its type");
      }
      filler.append(shape, cells, std::span(leaf.path).subspan(1));
    });
  }
  return std::move(filler).finish();
}

void read_parts(ColumnarFile& file, std::span<const Leaf> leaves, const ReadRequest& request,
                std::vector<Part>& parts) {
  std::vector<std::size_t> chosen;
  std::vector<int> fields;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (!request.wants(i, leaves[i].name)) continue;
    chosen.push_back(i);
    if (fields.empty() || fields.back() != leaves[i].path.front()) fields.push_back(leaves[i].path.front());
  }
  // Text takes longest, so it starts first.
  std::ranges::stable_partition(chosen, [&](std::size_t i) { return leaves[i].type.kind == Kind::text; });

  const std::vector<BatchRange> stretches = stretches_of(file.prepare(fields), chosen.size(), request.context.threads);
  const std::size_t first = parts.size();
  for (const BatchRange& stretch : stretches) {
    Part& part = parts.emplace_back(Part{.rows = stretch.rows});
    for (const Leaf& leaf : leaves) part.columns.push_back({.name = leaf.name, .typing = leaf.typing});
  }
  const std::string step = "reading " + request.spec.name;
  const std::size_t tasks = chosen.size() * stretches.size();
  std::atomic<std::size_t> done = 0;
  parallel_for(request.context, tasks, [&](std::size_t task, unsigned) {
    const std::size_t column = chosen[task / stretches.size()];
    const std::size_t stretch = task % stretches.size();
    parts[first + stretch].columns[column].cells =
        share(read_stretch(file, leaves[column], stretches[stretch], request.context));
    request.context.progress(step, ++done, tasks);
  });
}

// The row groups whose middles lie in one of several equal stretches of a file's rows.
class SliceOfGroups final : public ColumnarFile {
 public:
  SliceOfGroups(std::unique_ptr<ColumnarFile> file, Slice slice) : file_(std::move(file)), slice_(slice) {}

  const ArrowSchema& schema() const override { return file_->schema(); }

  std::vector<std::int64_t> prepare(const std::vector<int>& fields) override {
    std::vector<std::int64_t> all = file_->prepare(fields);
    if (std::ranges::any_of(all, [](std::int64_t rows) { return rows < 0; })) return all;
    const Int128 total = std::accumulate(all.begin(), all.end(), Int128{1});
    std::vector<std::int64_t> own;
    Int128 before = 0;
    for (const std::int64_t rows : all) {
      const Int128 slice = (before + rows / 2) * slice_.count / total;
      if (slice < slice_.index) ++first_;
      if (slice == slice_.index) own.push_back(rows);
      before += rows;
    }
    return own;
  }

  void read(std::size_t part, std::span<const int> path, const TakeCells& take) const override {
    file_->read(first_ + part, path, take);
  }

 private:
  std::unique_ptr<ColumnarFile> file_;
  Slice slice_;
  std::size_t first_ = 0;
};

Content read_file(const Input& input, const ReadRequest& request, ColumnarFormat format, Slice slice = {}) {
  Content content;
  const auto what =
      fmt::format("cannot read {} as {}", input.name(), format == ColumnarFormat::parquet ? "Parquet" : "Arrow");
  call_arrow("bad-file", what,
             "if it is cut short or damaged, fetch it again; if it is in another format, set `format`", [&] {
               SliceOfGroups file(arrow_module().open_columnar(input.random_access(request.context), format), slice);
               read_parts(file, leaves_of(file.schema(), input.name(), content.notes), request, content.parts);
             });
  return content;
}

// The batches that a stream has given since the last clear().
class HeldBatches final : public ColumnarFile {
 public:
  HeldBatches(ArrowArrayStream& stream, const Context& context) : stream_(stream), context_(context) {
    if (stream_->release == nullptr) throw std::runtime_error("the stream was consumed already");
    check(stream_->get_schema(stream_.get(), schema_.get()));
  }

  // Lets go of the last batches, and takes the next. False if those are the stream's last.
  bool advance() {
    constexpr std::int64_t enough_rows = std::int64_t{1} << 20U;
    batches_.clear();
    for (std::int64_t rows = 0; rows < enough_rows; rows += batches_.back()->length) {
      context_.check_cancelled();
      ArrowOwner<ArrowArray> batch;
      check(stream_->get_next(stream_.get(), batch.get()));
      if (batch->release == nullptr) return false;
      // The cells under a null struct may hold anything.
      if (batch->null_count > 0) throw std::runtime_error("it is a column of structs with nulls, and no table");
      if (batch->n_children != schema_->n_children) throw std::runtime_error("a batch does not fit the schema");
      batches_.push_back(std::move(batch));
    }
    return true;
  }

  const ArrowSchema& schema() const override { return *schema_; }

  std::vector<std::int64_t> prepare(const std::vector<int>& /*fields*/) override {
    std::vector<std::int64_t> rows;
    for (const auto& batch : batches_) rows.push_back(batch->length);
    return rows;
  }

  void read(std::size_t part, std::span<const int> path, const TakeCells& take) const override {
    const ArrowArray& batch = *batches_[part];
    ArrowArray slice = *batch.children[path.front()];
    slice.offset += batch.offset;
    slice.length = batch.length;
    take(*schema_->children[path.front()], slice);
  }

 private:
  void check(int code) {
    if (code == 0) return;
    // A producer that is interrupted fails.
    context_.check_cancelled();
    const char* const cause = stream_->get_last_error(stream_.get());
    throw std::runtime_error(cause != nullptr ? cause : std::generic_category().message(code));
  }

  ArrowOwner<ArrowArrayStream> stream_;
  const Context& context_;
  ArrowOwner<ArrowSchema> schema_;
  std::vector<ArrowOwner<ArrowArray>> batches_;
};

}  // namespace

Content read_parquet(const Input& input, const ReadRequest& request) {
  return read_file(input, request, ColumnarFormat::parquet);
}

Content read_parquet_slice(const Input& input, Slice slice, const ReadRequest& request) {
  return read_file(input, request, ColumnarFormat::parquet, slice);
}

Content read_arrow_ipc(const Input& input, const ReadRequest& request) {
  return read_file(input, request, ColumnarFormat::ipc);
}

Content read_arrow_stream(ArrowArrayStream& stream, const ReadRequest& request) {
  Content content;
  call_arrow("bad-stream", "cannot read the table " + request.spec.name, "pass a fresh stream of record batches", [&] {
    HeldBatches held(stream, request.context);
    const std::vector<Leaf> leaves = leaves_of(held.schema(), request.spec.name, content.notes);
    for (bool more = true; more;) {
      more = held.advance();
      read_parts(held, leaves, request, content.parts);
    }
  });
  return content;
}

Content read_lent_table(const ReadRequest& request) {
  const SourceSpec& spec = request.spec;
  const Loans none;
  const Loans& loans = request.context.loans != nullptr ? *request.context.loans : none;
  const auto open = loans.table(lent_name(spec.location));
  if (!open) {
    throw not_lent("table", spec.location, loans.table_names(), spec.where,
                   fmt::format("pass it from the program that holds it, or give a file as {}=PATH", spec.name));
  }
  ArrowOwner<ArrowArrayStream> stream;
  try {
    (*open)(*stream);
  } catch (const std::exception& failure) {
    request.context.check_cancelled();
    throw Error({.code = "bad-stream",
                 .message = fmt::format("cannot read the table {}: {}", spec.name, failure.what()),
                 .hint = "pass a table that can give a stream of record batches, more than once if need be"});
  }
  return read_arrow_stream(*stream, request);
}

ColumnPaths column_paths(const ArrowSchema& schema, const std::string& file) {
  std::vector<SourceNote> ignored;
  ColumnPaths columns;
  for (Leaf& leaf : leaves_of(schema, file, ignored)) {
    columns.names.push_back(std::move(leaf.name));
    columns.paths.push_back(std::move(leaf.path));
  }
  return columns;
}

}  // namespace limno
