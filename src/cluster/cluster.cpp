#include "limno/unstable/cluster.h"

#include <utility>

#include "base/context.h"
#include "cluster/wire.h"

namespace limno::cluster {

std::vector<Record> Cluster::collect(Dataset input, std::string_view step) {
  std::vector<Record> records = fetch(input, step);
  for (const Record& record : records) {
    if (record.key == failure_key) throw Error(from_wire<Diagnostic>(record.bytes));
  }
  return records;
}

void Cluster::fail(std::string code, std::string message, std::string hint) {
  throw Error({.code = std::move(code), .message = std::move(message), .hint = std::move(hint)});
}

void Cluster::cancel() { throw Cancelled(); }

Failure read_failure(std::string_view record) {
  const auto diagnostic = from_wire<Diagnostic>(record);
  return {diagnostic.code, diagnostic.message, diagnostic.hint};
}

void abandon_task() { throw Cancelled(); }

}  // namespace limno::cluster
