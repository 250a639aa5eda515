#include "cluster/pieces/frame_columns.h"

#include <set>

#include "io/arrow_import.h"
#include "io/columnar/arrow_owner.h"

namespace limno::cluster {
namespace {

// It takes the schema, which must last until it is read.
ArrowArrayStream stream_of_no_rows(ArrowSchema& schema) {
  return {.get_schema =
              [](ArrowArrayStream* self, ArrowSchema* out) {
                *out = *static_cast<ArrowSchema*>(self->private_data);
                static_cast<ArrowSchema*>(self->private_data)->release = nullptr;
                return 0;
              },
          .get_next =
              [](ArrowArrayStream*, ArrowArray* out) {
                *out = {};
                return 0;
              },
          .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
          .release = [](ArrowArrayStream* self) { self->release = nullptr; },
          .private_data = &schema};
}

}  // namespace

FrameColumns frame_columns(Cluster& cluster, const ReadRequest& request) {
  ArrowOwner<ArrowSchema> schema;
  cluster.frame_schema(request.spec.location, *schema);
  const ColumnPaths columns = column_paths(*schema, request.spec.name);
  // A transport chooses fields by name, so all those that share one come together, as after a join.
  const auto field_of = [&](std::size_t column) { return schema->children[columns.paths[column].front()]->name; };
  std::set<std::string> wanted;
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    if (request.wants(i, columns.names[i])) wanted.emplace(field_of(i));
  }
  std::vector<std::size_t> given;
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    if (wanted.contains(field_of(i))) given.push_back(i);
  }

  FrameColumns frame;
  frame.fields.assign(wanted.begin(), wanted.end());
  ArrowArrayStream stream = stream_of_no_rows(*schema);
  frame.no_rows = portion_from(read_arrow_stream(stream, request), request);
  for (const std::size_t i : given) frame.names.push_back(frame.no_rows.table->schema[i].name);
  return frame;
}

}  // namespace limno::cluster
