#include "api/outline_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/rules_text.h"
#include "report/json_objects.h"
#include "rules/english.h"
#include "rules/sparql/english.h"

namespace limno {
namespace {

template <typename Statement>
const Statement* named(const std::vector<Statement>& statements, const std::string& name) {
  const auto found = std::ranges::find_if(statements, [&](const Statement& one) { return one.name.text == name; });
  return found == statements.end() ? nullptr : &*found;
}

std::string english_of_view(const syntax::View* view) {
  return view != nullptr && view->graph && view->mistakes.empty() ? sparql::english_sentence(*view) : "";
}

void write_place(JsonWriter& out, const SourceRange& where, std::string_view own) {
  if (!where.file) {
    for (const char* name : {"file", "line", "column", "end_line", "end_column"}) out.field(name, nullptr);
    return;
  }
  const LineAndColumn begin = locate(where), end = locate({where.file, where.end, where.end});
  out.field("file", where.file->name == own ? std::nullopt : std::optional(where.file->name));
  out.field("line", begin.line).field("column", begin.column);
  out.field("end_line", end.line).field("end_column", end.column);
}

// The texts that the file's statements come from, but for `own`.
std::vector<SourceText> included_texts(const syntax::File& file, const std::string& own) {
  std::vector<SourceText> texts;
  const auto note = [&](const auto& statement) {
    const SourceText& text = *statement.name.where.file;
    if (text.name != own && std::ranges::count(texts, text.name, &SourceText::name) == 0) texts.push_back(text);
  };
  std::ranges::for_each(file.sources, note);
  std::ranges::for_each(file.models, note);
  std::ranges::for_each(file.views, note);
  std::ranges::for_each(file.rules, note);
  std::ranges::for_each(file.maps, note);
  return texts;
}

bool lies_in(const SourceRange& place, const SourceRange& range) {
  return place.file && place.file->name == range.file->name && place.begin >= range.begin && place.begin < range.end;
}

}  // namespace

void write_diagnostics(JsonWriter& out, std::span<const Diagnostic> mistakes, std::string_view own) {
  out.key("diagnostics").begin_array();
  for (const Diagnostic& mistake : mistakes) {
    out.begin_object().field("code", mistake.code).field("message", mistake.message).field("hint", mistake.hint);
    write_place(out, mistake.where, own);
    out.end();
  }
  out.end();
}

std::vector<std::string> relations_under(const syntax::File& file, std::vector<std::string> names) {
  std::vector<std::string> found;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (std::ranges::count(found, names[at]) > 0) continue;
    found.push_back(names[at]);
    const syntax::View* view = named(file.views, names[at]);
    if (view == nullptr) continue;
    for (const syntax::Name& name : syntax::relations_named(*view)) names.push_back(name.text);
  }
  return found;
}

std::string english_with_views(const syntax::Rule& rule, const syntax::File& file) {
  if (!rule.mistakes.empty()) return "";
  std::vector<std::string> names;
  for (const syntax::Name& name : syntax::relations_named(rule)) names.push_back(name.text);
  std::string english = english_sentence(rule);
  for (const std::string& name : relations_under(file, std::move(names))) {
    if (const std::string more = english_of_view(named(file.views, name)); !more.empty()) english += ' ' + more;
  }
  return english;
}

void OutlineReport::describe(SourceText described, const syntax::File& file, std::vector<Diagnostic> found) {
  text_ = std::move(described);
  mistakes_ = std::move(found);
  std::ranges::stable_sort(mistakes_, {}, [](const Diagnostic& mistake) { return mistake.where.begin; });
  std::vector<SourceText> texts = included_texts(file, text_.name);
  texts.insert(texts.begin(), text_);
  for (const SourceText& text : texts) {
    for (const editing::Statement& statement : editing::outline_of(text).statements) {
      Entry entry{.statement = statement, .text = std::string(statement.text_in(text.text))};
      entry.sources = relations_under(file, statement.reads);
      std::erase_if(entry.sources, [&](const std::string& name) { return named(file.views, name) != nullptr; });
      const auto take_heading = [&](const auto& check) {
        entry.description = check.description;
        entry.warn = check.warn;
        if (check.tolerance) entry.tolerate = to_text(check.tolerance->amount) + (check.tolerance->percent ? "%" : "");
      };
      if (statement.kind == "view") entry.english = english_of_view(named(file.views, statement.name));
      if (const auto* rule = statement.kind == "rule" ? named(file.rules, statement.name) : nullptr) {
        take_heading(*rule);
        entry.english = english_with_views(*rule, file);
      }
      if (const auto* map = statement.kind == "map" ? named(file.maps, statement.name) : nullptr) {
        take_heading(*map);
        if (map->mistakes.empty()) entry.english = english_sentence(*map, {});
      }
      entries_.push_back(std::move(entry));
    }
  }
}

void OutlineReport::write_text(TextWriter& out) const {
  for (const Entry& entry : entries_) {
    out.paragraph(fmt::format("{} {}{}{}", entry.statement.kind, entry.statement.name,
                              entry.english.empty() ? "" : ": ", entry.english));
  }
  for (const Diagnostic& mistake : mistakes_) out.diagnostic(mistake);
}

void OutlineReport::write_entry(JsonWriter& out, const Entry& entry) const {
  const editing::Statement& statement = entry.statement;
  out.field("kind", statement.kind).field("name", statement.name).field("text", entry.text);
  write_place(out, statement.where, text_.name);
  out.field("english", entry.english).field("reads", statement.reads).field("sources", entry.sources);
  if (statement.kind == "rule" || statement.kind == "map") {
    out.field("description", entry.description).field("warn", entry.warn).field("tolerate", entry.tolerate);
  } else if (statement.kind == "prefix") {
    out.field("iri", statement.value);
  } else if (statement.is_source()) {
    const editing::WrittenOptions options = editing::written_options(entry.text);
    out.field("location", statement.value).field("with", options.all).key("options").begin_object();
    for (const auto& [name, value] : options.values) out.field(name, value);
    out.end();
  }
  std::vector<Diagnostic> own;
  std::ranges::copy_if(mistakes_, std::back_inserter(own),
                       [&](const Diagnostic& mistake) { return lies_in(mistake.where, statement.where); });
  write_diagnostics(out, own, text_.name);
}

void OutlineReport::write_fields(JsonWriter& out) const {
  out.field("file", text_.name).field("text", text_.text).field("revision", revision_of(text_.text));
  write_objects(out, "statements", entries_, [&](const Entry& entry) { write_entry(out, entry); });
  write_diagnostics(out, mistakes_, text_.name);
}

}  // namespace limno
