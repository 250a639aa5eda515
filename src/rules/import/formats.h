#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rules/import/document.h"
#include "rules/import/rules_writer.h"

// The translators. `table` names the source where the input does not.
namespace limno::importer {

bool is_holoclean(std::string_view text);
void import_holoclean(std::string_view text, const std::optional<std::string>& table, RulesWriter& out);

bool is_odcs(const Node& document);
void import_odcs(const Node& contract, RulesWriter& out);

// A data package, one resource, or a table schema.
bool is_frictionless(const Node& document);
void import_frictionless(const Node& document, const std::optional<std::string>& table, RulesWriter& out);

void import_chasebench(const std::filesystem::path& folder, RulesWriter& out);

// SHACL shapes, in any syntax of RDF. All the files make one shapes graph.
bool has_rdf_extension(const std::filesystem::path& file);
bool resembles_rdf(std::string_view text);
void import_shacl(std::span<const std::filesystem::path> files, const std::optional<std::string>& table,
                  RulesWriter& out, const Context& context);

}  // namespace limno::importer
