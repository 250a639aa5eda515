#include "cluster/pieces/read_tasks.h"

#include <functional>

#include "cluster/pieces/encoding.h"
#include "engine/delta/index/key_hash.h"
#include "io/arrow_import.h"
#include "io/find_files.h"

namespace limno::cluster {
namespace {

// Of the values in their order, however they are coded. It is odd.
std::uint64_t digest_of_values(const Table& table, const Context& context) {
  std::vector<ColumnPtr> columns = table.columns;
  std::erase(columns, nullptr);
  const auto hashes = probing::hash_keys(ir::Exprs(columns.size(), ir::row(0)), columns, table.rows, context);
  return probing::stable_hash(
             {reinterpret_cast<const char*>(hashes.data()), hashes.size() * sizeof(probing::KeyHash)}) |
         1U;
}

// A source that cannot be read must not end the job, which reads the others in the same step. But no one collects the
// survey of a task that is repeated, so its pieces must show a failure or a change by themselves.
void give_portion(Task& task, const ReadOrder& order, std::uint32_t portion,
                  const std::function<TablePtr(Survey&)>& read) {
  const auto emit = [&](std::string bytes) { task.output.record(order.piece_key, std::move(bytes)); };
  Survey survey{.portion = portion};
  TablePtr table;
  try {
    table = read(survey);
  } catch (const Error& error) {
    survey.error = error.diagnostic();
  }
  if (table) {
    survey.digest = digest_of_values(*table, task.context);
    encode_portion(piece_of(std::move(table)), portion, emit, survey.digest);
  } else {
    emit(failed_portion(portion, survey.error.value_or(changed_source(order.spec.name))));
  }
  task.output.record(order.survey_key, to_wire(survey));
}

// A portion with no rows has no record to bear a digest.
void require_listed_sizes(const FilePortion& portion, const ReadRequest& request) {
  for (const FilePortion::File& file : portion.files) {
    if (found_file(request, file.name, file.size).open()->size() != file.size) throw Error(changed_source(file.name));
  }
}

TablePtr take_portion(PortionRead read, const SourceSpec& spec, Survey& survey, const Context& context) {
  survey = survey_portion(survey.portion, *read.table, std::move(read.findings), spec, context);
  return std::move(read.table);
}

TablePtr read_mapped_graph(const ReadOrder& order, Survey& survey, const Context& context) {
  Source source = read_source(order.spec, order.columns, context);
  const Table& graph = *source.table;
  survey.rows = graph.rows;
  survey.notes = std::move(source.notes);
  survey.findings.graph = *graph.graph;
  survey.findings.source.broken = source.broken.size();
  const std::vector<Origins::File>& files = graph.origins.files();
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::size_t end = i + 1 < files.size() ? files[i + 1].first_row : graph.rows;
    survey.findings.source.files.push_back({files[i].name, end - files[i].first_row});
  }
  if (files.empty()) survey.findings.source.files.push_back({.rows = graph.rows});
  return source.table;
}

}  // namespace

std::string read_files_task(const ReadOrder& order) { return make_task("read-files", order); }

void read_file_portions(Task& task) {
  const auto order = task.arguments.get<ReadOrder>();
  for (const RecordView& record : task.input.records) {
    give_portion(task, order, static_cast<std::uint32_t>(record.key), [&](Survey& survey) -> TablePtr {
      if (order.spec.options.as_graph) return read_mapped_graph(order, survey, task.context);
      const auto portion = from_wire<FilePortion>(record.bytes);
      std::optional<PortionRead> read = read_portion(portion, order.spec, order.columns, task.context);
      if (read && read->table->rows == 0)
        require_listed_sizes(portion, ReadRequest(order.spec, order.columns, task.context));
      survey.wants_whole_file = !read;
      return read ? take_portion(std::move(*read), order.spec, survey, task.context) : nullptr;
    });
  }
}

std::string read_frame_task(const ReadOrder& order, const std::vector<std::string>& names) {
  return make_task("read-frame", order, names);
}

void read_frame_partition(Task& task) {
  auto order = task.arguments.get<ReadOrder>();
  const auto names = task.arguments.get<std::vector<std::string>>();
  order.spec.column_names.clear();
  give_portion(task, order, static_cast<std::uint32_t>(task.input.partition + 1), [&](Survey& survey) {
    Content content =
        read_arrow_stream(*task.input.rows, ReadRequest(order.spec, {.all = !names.empty()}, task.context));
    for (Part& part : content.parts) {
      part.columns.resize(names.size());
      for (std::size_t i = 0; i < names.size(); ++i) part.columns[i].name = names[i];
    }
    const ReadRequest request(order.spec, order.columns, task.context);
    return take_portion(portion_from(std::move(content), request), order.spec, survey, task.context);
  });
}

std::string rekey_task(std::int64_t key) { return make_task("rekey", key); }

void rekey_records(Task& task) {
  const auto key = task.arguments.get<std::int64_t>();
  for (const RecordView& record : task.input.records) task.output.record(key, std::string(record.bytes));
}

std::string settle_task(const Shape& shape) { return make_task("settle-pieces", shape); }

void settle_pieces(Task& task) {
  const auto shape = task.arguments.get<Shape>();
  for (const RecordView& record : task.input.records) {
    encode_piece(decode_piece(record.bytes, {&shape, 1}, 0),
                 [&](std::string bytes) { task.output.record(record.key, std::move(bytes)); });
  }
}

}  // namespace limno::cluster
