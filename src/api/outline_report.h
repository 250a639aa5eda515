#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/report.h"
#include "rules/edit/outline.h"
#include "rules/syntax.h"

namespace limno {

// A rules text as an editor shows it.
struct OutlineReport final : Report {
  // `file` is the text as parsed.
  void describe(SourceText described, const syntax::File& file, std::vector<Diagnostic> found);

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;

 private:
  struct Entry {
    editing::Statement statement;
    std::string text, english, description;
    std::vector<std::string> sources;
    bool warn = false;
    std::optional<std::string> tolerate;
  };
  void write_entry(JsonWriter& out, const Entry& entry) const;

  SourceText text_;
  std::vector<Entry> entries_;
  std::vector<Diagnostic> mistakes_;
};

// The field "diagnostics". Those in the text that is named `own` have no "file".
void write_diagnostics(JsonWriter& out, std::span<const Diagnostic> mistakes, std::string_view own);

// The sources and views that `names` are or read, through views too.
std::vector<std::string> relations_under(const syntax::File& file, std::vector<std::string> names);

// Followed by what each `sparql` view that it reads holds. Empty for a rule with a mistake.
std::string english_with_views(const syntax::Rule& rule, const syntax::File& file);

}  // namespace limno
