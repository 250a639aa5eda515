#include "rules/import/import.h"

#include <fmt/format.h>

#include "base/confinement.h"
#include "rules/import/formats.h"
#include "rules/text_file.h"

namespace limno {

ImportedRules import_rules(std::span<const std::filesystem::path> files, const ImportOptions& options,
                           const Context& context) {
  importer::RulesWriter out(options.folder);
  std::vector<std::filesystem::path> shapes;
  for (const std::filesystem::path& file : files) {
    require_allowed(file);
    if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) {
      importer::import_chasebench(file, out);
      continue;
    }
    if (importer::has_rdf_extension(file)) {
      shapes.push_back(file);
      continue;
    }
    std::string text = read_text_file(file);
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    if (importer::resembles_rdf(text)) {
      // Its reader opens it again.
      if (!std::filesystem::is_regular_file(file)) {
        throw Error({.code = "unreadable-file",
                     .message = fmt::format("{}: shapes cannot be read from a pipe", file.string()),
                     .hint = "save them in a file, such as shapes.ttl"});
      }
      shapes.push_back(file);
      continue;
    }
    out.start({&file, 1});
    if (importer::is_holoclean(text)) {
      importer::import_holoclean(text, options.table, out);
      continue;
    }
    const importer::Node document = importer::parse_document(text, file.string());
    if (importer::is_odcs(document)) {
      importer::import_odcs(document, out);
    } else if (importer::is_frictionless(document)) {
      importer::import_frictionless(document, options.table, out);
    } else {
      throw Error({.code = "unknown-format",
                   .message = fmt::format("{}: this is not a kind of file that can be imported", file.string()),
                   .hint = "give an ODCS 3 contract, a Frictionless package or schema, SHACL shapes, HoloClean "
                           "constraints or a ChaseBench folder"});
    }
  }
  if (!shapes.empty()) importer::import_shacl(shapes, options.table, out, context);
  return std::move(out).finish();
}

}  // namespace limno
