#include "cluster/pieces/read_tasks.h"

#include <functional>

#include "cluster/pieces/encoding.h"
#include "io/arrow_import.h"

namespace limno::cluster {
namespace {

// A source that cannot be read must not end the job, which reads the others in the same step.
void give_portion(Task& task, const ReadOrder& order, std::uint32_t portion,
                  const std::function<TablePtr(Survey&)>& read) {
  Survey survey{.portion = portion};
  TablePtr table;
  try {
    table = read(survey);
  } catch (const Error& error) {
    survey.error = error.diagnostic();
  }
  if (table) {
    encode_portion(piece_of(std::move(table)), portion,
                   [&](std::string bytes) { task.output.record(order.piece_key, std::move(bytes)); });
  }
  task.output.record(order.survey_key, to_wire(survey));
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
      std::optional<PortionRead> read =
          read_portion(from_wire<FilePortion>(record.bytes), order.spec, order.columns, task.context);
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
