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
  std::set<int> wanted;
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    if (request.wants(i, columns.names[i])) wanted.insert(columns.paths[i].front());
  }

  FrameColumns frame;
  for (const int field : wanted) frame.fields.emplace_back(schema->children[field]->name);
  ArrowArrayStream stream = stream_of_no_rows(*schema);
  frame.no_rows = portion_from(read_arrow_stream(stream, request), request);
  for (std::size_t i = 0; i < columns.paths.size(); ++i) {
    if (wanted.contains(columns.paths[i].front())) frame.names.push_back(frame.no_rows.table->schema[i].name);
  }
  return frame;
}

}  // namespace limno::cluster
