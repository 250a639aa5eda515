// A scenario of "Benchmarking the Chase" (Benedikt et al., 2017): the folders schema, dependencies, data and queries.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/confinement.h"
#include "base/text.h"
#include "rules/import/chasebench_text.h"
#include "rules/import/formats.h"
#include "rules/syntax.h"
#include "rules/text_file.h"
#include "rules/vocabulary.h"

namespace limno::importer {
namespace {

namespace fs = std::filesystem;
using chasebench::Argument;
using chasebench::RelationSchema;
using Paths = std::vector<fs::path>;

struct Relation {
  RelationSchema schema;
  std::string name;  // in the rules
  bool is_empty = false;
};
using Relations = std::vector<Relation>;

[[noreturn]] void refuse(std::string reason) { throw Error({.code = "bad-scenario", .message = std::move(reason)}); }

// In order of name, and none if there is no such folder.
Paths entries_of(const fs::path& folder) {
  Paths entries;
  std::error_code failure;
  require_allowed(folder);
  if (!fs::is_directory(folder, failure)) return entries;
  for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end; entry.increment(failure)) {
    if (!entry->path().filename().string().starts_with('.')) entries.push_back(entry->path());
  }
  if (failure) {
    throw Error({.code = "unreadable-file",
                 .message = fmt::format("cannot read the folder {}: {}", folder.string(), failure.message())});
  }
  std::ranges::sort(entries);
  return entries;
}

Paths files_ending(const fs::path& folder, std::string_view ending) {
  Paths files = entries_of(folder);
  std::erase_if(files, [&](const fs::path& file) { return !ascii_lower(file.filename().string()).ends_with(ending); });
  return files;
}

// A scenario may come in several sizes, each in a folder of its own. This gives the files of the smallest.
Paths data_files(const fs::path& data) {
  Paths chosen = files_ending(data, ".csv");
  if (!chosen.empty()) return chosen;
  const auto bytes_of = [](const Paths& files) {
    std::uintmax_t bytes = 0;
    for (std::error_code ignored; const fs::path& file : files) bytes += fs::file_size(file, ignored);
    return bytes;
  };
  for (const fs::path& size : entries_of(data)) {
    Paths files = files_ending(size, ".csv");
    if (!files.empty() && (chosen.empty() || bytes_of(files) < bytes_of(chosen))) chosen = std::move(files);
  }
  return chosen;
}

// The relation of this name, or else the only one that has it in another letter case.
const Relation* find_relation(const Relations& relations, const std::string& name) {
  const auto name_of = [](const Relation& relation) -> const std::string& { return relation.schema.name; };
  if (const auto exact = std::ranges::find(relations, name, name_of); exact != relations.end()) return &*exact;
  const auto folded = [](const Relation& relation) { return ascii_lower(relation.schema.name); };
  const std::string lower = ascii_lower(name);
  return std::ranges::count(relations, lower, folded) == 1 ? &*std::ranges::find(relations, lower, folded) : nullptr;
}

// Turns the places of one dependency's variables into conditions on named columns.
class MapWriter {
 public:
  std::string side(const std::vector<chasebench::Atom>& atoms, const Relations& relations, std::string_view role) {
    std::vector<std::string> items, conditions;
    for (const chasebench::Atom& atom : atoms) {
      const Relation* relation = find_relation(relations, atom.relation);
      if (relation == nullptr) refuse(fmt::format("the {} schema has no relation {}", role, atom.relation));
      if (relation->is_empty) refuse(fmt::format("{} has no data file, so this never applies", atom.relation));
      const std::vector<chasebench::Attribute>& attributes = relation->schema.attributes;
      if (attributes.size() != atom.arguments.size()) {
        refuse(fmt::format("{} has {}, not {}", atom.relation, counted(attributes.size(), "column"),
                           atom.arguments.size()));
      }
      const std::string row = new_row(relation->name);
      items.push_back(fmt::format("{}({})", relation->name, row));
      for (std::size_t i = 0; i < attributes.size(); ++i) {
        const Cell cell{row + "." + quote_column(attributes[i].name), attributes[i].kind};
        const Argument& argument = atom.arguments[i];
        if (argument.is_variable && first_cells_.emplace(argument.text, cell).second) continue;
        conditions.push_back(equation(cell, argument));
      }
    }
    items.insert(items.end(), conditions.begin(), conditions.end());
    return fmt::to_string(fmt::join(items, ", "));
  }

  std::string equations(const std::vector<chasebench::Equality>& equalities) const {
    std::vector<std::string> items;
    for (const auto& [left, right] : equalities) {
      if (!left.is_variable && !right.is_variable) refuse("it equates two constants");
      items.push_back(left.is_variable ? equation(cell_of(left), right) : equation(cell_of(right), left));
    }
    return fmt::to_string(fmt::join(items, ", "));
  }

 private:
  struct Cell {
    std::string text;
    Kind kind = Kind::text;
  };

  std::string new_row(const std::string& relation) {
    if (++rows_ > syntax::max_variables) refuse(fmt::format("it has more than {} atoms", syntax::max_variables));
    const char initial = ascii_lower(relation).front();
    const char letter = initial >= 'a' && initial <= 'z' ? initial : 't';
    const int number = ++rows_by_letter_[letter];
    return number == 1 ? std::string(1, letter) : fmt::format("{}_{}", letter, number);
  }

  const Cell& cell_of(const Argument& variable) const {
    const auto found = first_cells_.find(variable.text);
    if (found == first_cells_.end()) refuse(fmt::format("?{} is not on the left side", variable.text));
    return found->second;
  }

  std::string equation(const Cell& cell, const Argument& argument) const {
    if (argument.is_variable) {
      const Cell& other = cell_of(argument);
      if ((cell.kind == Kind::text) != (other.kind == Kind::text)) {
        refuse(fmt::format("?{} stands for both text and a number", argument.text));
      }
      return cell.text + " = " + other.text;
    }
    if (cell.kind == Kind::text) return cell.text + " = " + quote_text(argument.text);
    if (!is_number_text(argument.text)) refuse(fmt::format("{} is not a number", quote_text(argument.text)));
    return cell.text + " = " + argument.text.substr(argument.text.starts_with('+') ? 1 : 0);
  }

  std::map<std::string, Cell> first_cells_;  // by variable
  std::map<char, int> rows_by_letter_;
  std::size_t rows_ = 0;
};

class Scenario {
 public:
  Scenario(fs::path folder, RulesWriter& out) : folder_(std::move(folder)), out_(out) {}

  void run() {
    sources_ = read_schemas(".s-schema.txt");
    targets_ = read_schemas(".t-schema.txt");
    add_sources();
    out_.add_blank_line();
    for (const Relation& target : targets_) out_.add_target(declaration(target));
    add_maps();
    skip_queries(folder_ / "queries");
  }

 private:
  std::string read(const fs::path& file) {
    out_.note_input(file);
    return read_text_file(file);
  }

  Relations read_schemas(std::string_view ending) {
    const Paths files = files_ending(folder_ / "schema", ending);
    if (files.size() != 1) {
      throw Error({.code = "unknown-format",
                   .message = fmt::format("{} is not a ChaseBench scenario: it has {} schema/NAME{}", folder_.string(),
                                          files.empty() ? "no file" : "several files", ending),
                   .hint = "give the folder that holds one scenario's schema, dependencies and data"});
    }
    Relations relations;
    for (RelationSchema& schema : chasebench::parse_schema(read(files.front()), files.front().string())) {
      // Names that differ only by case would be one file on some systems.
      std::string wanted = schema.name;
      for (int n = 2; !folded_names_.insert(ascii_lower(as_word(wanted))).second; ++n) {
        wanted = fmt::format("{}_{}", schema.name, n);
      }
      relations.push_back({std::move(schema), out_.claim_name(wanted)});
    }
    return relations;
  }

  static std::string declaration(const Relation& relation) {
    std::vector<std::string> columns;
    for (const auto& [name, kind] : relation.schema.attributes) {
      columns.push_back(fmt::format("{}: {}", quote_column(name), kind_name(kind)));
    }
    return fmt::format("{}({})", relation.name, fmt::join(columns, ", "));
  }

  void add_sources() {
    const Paths files = data_files(folder_ / "data");
    if (files.empty()) out_.add_comment("Name the data of each source on the command line, as NAME=PATH.");
    std::map<const Relation*, fs::path> file_of;
    for (const fs::path& file : files) {
      out_.note_input(file);
      const Relation* source = find_relation(sources_, file.stem());
      const auto is_exact = [&](const fs::path& other) { return other.stem() == source->schema.name; };
      if (source == nullptr || (!is_exact(file) && std::ranges::any_of(files, is_exact)) ||
          !file_of.emplace(source, file.lexically_relative(folder_)).second) {
        out_.skip(file.string(), "data", fmt::format("the source schema has no relation {}", file.stem().string()));
      }
    }
    for (Relation& source : sources_) {
      source.is_empty = !files.empty() && !file_of.contains(&source);
      out_.add_source(declaration(source), file_of[&source], {"header = false", R"(delimiter = ",")"});
    }
  }

  void add_maps() {
    struct Group {
      std::string_view ending, stem;
      bool reads_sources;
    };
    constexpr auto groups = std::to_array<Group>(
        {{".st-tgds.txt", "st_tgd", true}, {".t-tgds.txt", "t_tgd", false}, {".t-egds.txt", "t_egd", false}});
    Paths unread = entries_of(folder_ / "dependencies");
    for (const auto& [ending, stem, reads_sources] : groups) {
      std::size_t number = 0;
      for (const fs::path& file : files_ending(folder_ / "dependencies", ending)) {
        std::erase(unread, file);
        out_.add_blank_line();
        for (const chasebench::Dependency& dependency : chasebench::parse_dependencies(read(file))) {
          try {
            add_map(fmt::format("{}_{}", stem, ++number), dependency, reads_sources);
          } catch (const Error& error) {
            out_.skip(file.string(), fmt::format("line {}", dependency.line), error.what());
          }
        }
      }
    }
    for (const fs::path& file : unread) {
      out_.note_input(file);
      out_.skip(file.string(), file.filename(), "its name does not end in .st-tgds.txt, .t-tgds.txt or .t-egds.txt");
    }
  }

  void add_map(const std::string& name, const chasebench::Dependency& dependency, bool reads_sources) {
    if (!dependency.mistake.empty()) refuse(dependency.mistake);
    MapWriter writer;
    const std::string left =
        writer.side(dependency.body, reads_sources ? sources_ : targets_, reads_sources ? "source" : "target");
    out_.add_map(name, left,
                 dependency.head.empty() ? writer.equations(dependency.equalities)
                                         : writer.side(dependency.head, targets_, "target"));
  }

  // They stand there, or in a folder for each size.
  void skip_queries(const fs::path& folder) {
    Paths files = files_ending(folder, ".txt");
    for (const fs::path& size : entries_of(folder)) std::ranges::copy(files_ending(size, ".txt"), back_inserter(files));
    if (!files.empty()) out_.add_blank_line();
    for (const fs::path& file : files) {
      out_.note_input(file);
      out_.skip(file.string(), file.stem(), "a query demands nothing of the data");
    }
  }

  fs::path folder_;
  RulesWriter& out_;
  Relations sources_, targets_;
  std::set<std::string> folded_names_;
};

}  // namespace

void import_chasebench(const fs::path& folder, RulesWriter& out) {
  out.start_folder(folder);
  Scenario(folder, out).run();
}

}  // namespace limno::importer
