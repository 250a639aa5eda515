#include "io/mapping/documents.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/assemble_column.h"
#include "io/column_set.h"
#include "io/find_files.h"
#include "io/mapping/vocabulary.h"
#include "io/rdf/assemble_graph.h"
#include "io/record_table.h"
#include "table/term.h"

namespace limno::mapping {
namespace {

std::string word_term(std::string_view word) {
  if (word == "true" || word == "false") return xsd_term(word, "boolean");
  if (word.ends_with("Infinity")) return xsd_term(word.starts_with('-') ? "-INF" : "INF", "double");
  if (word.find_first_of("eEN") != std::string_view::npos) return xsd_term(word, "double");
  return xsd_term(word, word.find('.') == std::string_view::npos ? "integer" : "decimal");
}

}  // namespace

class DocumentMapping {
 public:
  explicit DocumentMapping(Documents& documents)
      : in_(documents), request_(documents.request_), vocabulary_(request_.spec), properties_(in_.names_.size()) {
    for (std::size_t name = 0; name < properties_.size(); ++name) {
      schema_.push_back({.name = std::string(in_.names_[name])});
      properties_[name].term = vocabulary_.term(in_.names_[name]);
    }
  }

  std::vector<LoadedFile> map(std::vector<SourceNote>& notes) && {
    find_key_names();
    type_values(notes);
    std::vector<LoadedFile> files;
    std::size_t record = 0;
    for (LoadedFile& file : in_.files_) {
      rdf::GraphBuilder graph = vocabulary_.start_file(file.name);
      graph.notes() = std::move(file.notes);
      for (BrokenRow& row : file.broken) graph.add_broken(row.line, std::move(row.cause), std::move(row.text));
      for (; record < in_.records_.size() && in_.records_[record].file == files.size(); ++record) {
        add_record(record, graph);
      }
      files.push_back(std::move(graph).finish());
    }
    key_flaws_.note(notes);
    return files;
  }

 private:
  using Fact = Documents::Fact;
  using Form = Documents::Form;

  // What stands under one name, at any depth.
  struct Property {
    std::string term;
    bool declared = false, has_text = false;
    TextCells cells;
    Origins origins;
    std::size_t rows = 0, next_row = 0;
    ColumnPtr typed;
  };

  std::span<const Fact> facts_of(std::size_t record) const {
    const std::size_t end = record + 1 < in_.records_.size() ? in_.records_[record + 1].first_fact : in_.facts_.size();
    return {in_.facts_.data() + in_.records_[record].first_fact, in_.facts_.data() + end};
  }

  static bool is_value(const Fact& fact) { return fact.form != Form::node && fact.form != Form::type; }
  static bool is_field(const Fact& fact) { return fact.subject == Documents::root && is_value(fact); }
  bool is_cell(const Fact& fact) const {
    return fact.form == Form::word ? properties_[fact.name].declared : is_value(fact);
  }

  void find_key_names() {
    if (request_.options.subject_key.empty() || in_.facts_.empty()) return;
    std::vector<bool> seen(schema_.size());
    Schema fields;
    std::vector<std::uint32_t> names;
    for (const Fact& fact : in_.facts_) {
      if (!is_field(fact) || seen[fact.name]) continue;
      seen[fact.name] = true;
      fields.push_back(schema_[fact.name]);
      names.push_back(fact.name);
    }
    for (const ColumnId id : find_key(request_.options, fields, "if the records lie deeper, name them with `table`")) {
      key_.push_back(names[id]);
    }
  }

  void type_values(std::vector<SourceNote>& notes) {
    ColumnSet columns(request_);
    columns.check_options_apply_to(schema_);
    for (const DeclaredType& type : request_.options.types) {
      properties_[find_columns(schema_, type.column)[0]].declared = true;
    }
    for (std::size_t record = 0; record < in_.records_.size(); ++record) {
      request_.context.check_cancelled();
      for (const Fact& fact : facts_of(record)) {
        if (is_cell(fact)) add_cell(fact, in_.files_[in_.records_[record].file].name);
      }
    }
    for (std::size_t name = 0; name < properties_.size(); ++name) {
      if (properties_[name].rows > 0) type_property(name, columns, notes);
    }
    if (cleaned_.empty()) return;
    notes.push_back({.text = fmt::format("the values of {}, such as '{}', were trimmed or brought to Unicode's NFC; "
                                         "trim = false keeps them",
                                         counted(cleaned_.size(), "property", "properties"), cleaned_[0])});
  }

  void add_cell(const Fact& fact, const std::string& file) {
    Property& property = properties_[fact.name];
    const auto row = static_cast<RowId>(property.rows++);
    if (row == 0 || property.origins.files().back().name != file) property.origins.start_file(row, file);
    property.origins.mark_line(row, fact.line);
    property.has_text = property.has_text || fact.form == Form::text;
    const std::string_view text = in_.texts_[fact.object];
    property.cells.set(row,
                       fact.form == Form::word ? std::string_view(with_decimal_mark(text, request_.options)) : text);
  }

  void type_property(std::size_t name, ColumnSet& columns, std::vector<SourceNote>& notes) {
    request_.context.check_cancelled();
    Property& property = properties_[name];
    const ColumnPtr cells = share(std::move(property.cells).finish(property.rows));
    const LoadedFile no_file;
    const auto assemble = [&](CellStore& store) {
      BlockColumn column{.store = &store, .cells = cells};
      const Share all{&no_file, property.rows, &column};
      return assemble_column(schema_[name].name, store, {&all, 1}, property.origins, request_.context);
    };
    const BlockColumn enrolled = columns.enrol({&schema_[name].name, 1}, request_.spec.name)[0];
    AssembledColumn made = assemble(*enrolled.store);
    // JSON has numbers and booleans of its own, so a string that looks like one was meant as a string.
    if (property.has_text || property.declared || is_temporal(made.cells->type.kind)) {
      note_column(made.findings, notes);
    } else if (made.cells->type.kind != Kind::text) {
      TypeOptions options = enrolled.store->options();
      options.declared = Kind::text;
      CellStore store(std::move(options), request_.context.threads);
      made = assemble(store);
    }
    columns.release(enrolled.key);
    const CleanUps clean_ups = made.findings.clean_ups;
    if (clean_ups.trimmed || clean_ups.normalised) cleaned_.push_back(schema_[name].name);
    schema_[name] = std::move(made.findings.reading.field);
    property.typed = std::move(made.cells);
    property.origins = {};
  }

  // Nothing unless each field of the key has one value.
  std::optional<std::string> key_iri(std::span<const Fact> facts) const {
    std::vector<std::string> values;
    for (const std::uint32_t name : key_) {
      const auto is_part = [&](const Fact& fact) { return is_field(fact) && fact.name == name; };
      if (std::ranges::count_if(facts, is_part) != 1) return std::nullopt;
      const auto fact = std::ranges::find_if(facts, is_part);
      if (!is_cell(*fact)) {
        values.emplace_back(in_.texts_[fact->object]);
        continue;
      }
      const Property& property = properties_[name];
      const std::size_t row = property.next_row + std::count_if(facts.begin(), fact, [&](const Fact& earlier) {
                                return earlier.name == name && is_cell(earlier);
                              });
      if (property.typed->state(row) == State::null) return std::nullopt;
      values.push_back(property.typed->spelling(row));
    }
    return vocabulary_.key_iri(values);
  }

  void add_record(std::size_t record, rdf::GraphBuilder& graph) {
    const std::span<const Fact> facts = facts_of(record);
    if (facts.empty()) return;
    std::string root = vocabulary_.row_iri(record);
    std::string stem = root;  // of the inner nodes, which records with one key must not share
    if (!key_.empty()) {
      const std::string& file = in_.files_[in_.records_[record].file].name;
      const std::optional<std::string> keyed = key_iri(facts);
      if (!keyed) key_flaws_.add_missing(file, facts[0].line);
      if (keyed && key_flaws_.add_subject(*keyed, file, facts[0].line)) stem = *keyed;
      root = keyed.value_or(root);
    }
    const auto spell = [&](std::string& out, Documents::Node node) {
      out.assign("<").append(node == Documents::root ? root : stem).append(in_.paths_[node]) += '>';
    };
    for (const Fact& fact : facts) {
      request_.context.check_cancelled();
      Property& property = properties_[fact.name];
      spell(subject_, fact.subject);
      if (fact.form == Form::type) {
        graph.add(subject_, rdf_type_term, property.term, fact.line);
        continue;
      }
      if (fact.form == Form::node) {
        spell(object_, fact.object);
      } else if (!is_cell(fact)) {
        object_ = word_term(in_.texts_[fact.object]);
      } else {
        const std::size_t row = property.next_row++;
        if (property.typed->state(row) == State::null) continue;
        object_.clear();
        append_cell(object_, schema_[fact.name], *property.typed, row);
      }
      if (fact.is_content) {
        graph.add(subject_, fmt::format("<{}value>", rdf_namespace), object_, fact.line);
      } else if (fact.position > 0) {
        graph.add(subject_, fmt::format("<{}_{}>", rdf_namespace, fact.position), object_, fact.line);
      } else {
        graph.add(subject_, property.term, object_, fact.line);
      }
    }
  }

  Documents& in_;
  const ReadRequest& request_;
  Vocabulary vocabulary_;
  Schema schema_;
  std::vector<Property> properties_;
  std::vector<std::uint32_t> key_;
  KeyFlaws key_flaws_;
  std::vector<std::string> cleaned_;
  std::string subject_, object_;
};

Documents::Documents(const ReadRequest& request) : request_(request) { paths_.intern(""); }

LoadedFile& Documents::start_file(const std::string& name) {
  partitions_ = hive_partitions(name);
  return files_.emplace_back(LoadedFile{.name = name});
}

void Documents::start_record(std::string_view type, std::uint64_t line) {
  records_.push_back({facts_.size(), files_.size() - 1});
  add_type(root, type, line);
  for (const auto& [name, value] : partitions_) add_value(root, {name}, Form::text, value, line);
}

void Documents::drop_record() { facts_.resize(records_.back().first_fact); }

Documents::Node Documents::add_node(Node parent, const Property& property, std::string_view step, std::uint64_t line) {
  const Node node = paths_.intern(fmt::format("{}/{}", paths_[parent], step));
  add(parent, property, Form::node, node, line);
  return node;
}

void Documents::add_type(Node node, std::string_view type, std::uint64_t line) {
  add(node, {type}, Form::type, 0, line);
}

void Documents::add_value(Node node, const Property& property, Form form, std::string_view text, std::uint64_t line) {
  if (text.empty()) {
    // An option may name a field that is only ever null.
    names_.intern(property.name);
  } else {
    add(node, property, form, texts_.intern(text), line);
  }
}

void Documents::add(Node subject, const Property& property, Form form, std::uint32_t object, std::uint64_t line) {
  facts_.push_back({line, subject, names_.intern(property.name), object, property.position, form, property.is_content});
  if (names_.size() <= max_columns && facts_.size() <= max_rows) return;
  const bool many_names = names_.size() > max_columns;
  throw Error({.code = "limit",
               .message = fmt::format("{}:{}: the source has more than {} {}, which is the limit", files_.back().name,
                                      line, with_commas(many_names ? max_columns : max_rows),
                                      many_names ? "different names" : "triples"),
               .hint = many_names ? "save objects whose names are data as lists of records" : "check it in parts"});
}

Source Documents::to_graph(std::vector<SourceNote> notes) && {
  std::vector<LoadedFile> files = DocumentMapping(*this).map(notes);
  facts_ = {};
  texts_ = {};
  return rdf::assemble_graph(std::move(files), request_, std::move(notes));
}

}  // namespace limno::mapping
