#include "io/formats.h"

#include "io/arrow_import.h"
#include "io/json/read_json.h"
#include "io/mapping/read_documents.h"
#include "io/rdf/read_rdf.h"
#include "io/xlsx/read_xlsx.h"
#include "io/xml/read_rdf_xml.h"
#include "io/xml/read_xml.h"

namespace limno {
namespace {

// A header could start with PAR1 too, but not go on with the first byte of a page or a footer.
bool has_parquet_signature(std::string_view head) {
  return (head.starts_with("PAR1") && head.substr(4).starts_with('\x15')) || head.starts_with("PARE\x15");
}

bool has_arrow_signature(std::string_view head) {
  using namespace std::string_view_literals;
  return head.starts_with("ARROW1\0\0"sv) || head.starts_with("\xFF\xFF\xFF\xFF");
}

}  // namespace

std::span<const Format> file_formats() {
  static const std::vector<Format> formats = {
      {.name = "parquet",
       .extensions = {"parquet", "parq", "pq"},
       .has_signature = has_parquet_signature,
       .read = read_parquet},
      {.name = "arrow",
       .extensions = {"arrow", "arrows", "feather", "ipc"},
       .has_signature = has_arrow_signature,
       .read = read_arrow_ipc},
      {.name = "xlsx", .extensions = {"xlsx", "xlsm"}, .has_signature = has_workbook_signature, .read = read_xlsx},
      {.name = "json",
       .extensions = {"json"},
       .resembles = resembles_json,
       .read = read_json,
       .add_documents = mapping::add_json},
      {.name = "jsonl",
       .extensions = {"jsonl", "ndjson"},
       .read = read_json_lines,
       .add_documents = mapping::add_json_lines},
      // Before XML, which starts with a bracket too.
      {.name = "ntriples", .extensions = {"nt"}, .read_graph = rdf::read_ntriples},
      {.name = "nquads", .extensions = {"nq"}, .resembles = rdf::resembles_nquads, .read_graph = rdf::read_nquads},
      {.name = "turtle", .extensions = {"ttl"}, .read_graph = rdf::read_turtle},
      {.name = "trig", .extensions = {"trig"}, .resembles = rdf::resembles_trig, .read_graph = rdf::read_trig},
      {.name = "n3", .extensions = {"n3"}, .read_graph = rdf::read_n3},
      {.name = "rdfxml", .extensions = {"rdf", "owl", "rdfs"}, .read_graph = read_rdf_xml},
      {.name = "xml",
       .extensions = {"xml"},
       .resembles = resembles_xml,
       .read = read_xml,
       .add_documents = mapping::add_xml},
  };
  return formats;
}

}  // namespace limno
