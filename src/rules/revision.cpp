#include "rules/revision.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "rules/parser/lexer.h"

namespace limno {

Revision::Version::Version(std::span<const SourceText> all) : texts(all) {
  for (StatementPlace& place : statements_in(texts)) {
    const std::string_view file = std::ranges::find(texts, place.file, &SourceText::name)->text;
    const Key key{place.word == "rule" || place.word == "map", place.name};
    const std::string_view text = file.substr(place.begin, place.end - place.begin);
    if (statements.try_emplace(key, Statement{std::move(place), text}).second) order.push_back(key);
  }
  const syntax::File file = parse_stored_rules(texts);
  const auto note_reads = [&](const auto& list, bool is_check) {
    for (const auto& one : list) {
      const auto found = statements.find({is_check, one.name.text});
      if (found == statements.end()) continue;
      Statement& statement = found->second;
      for (const syntax::Name& relation : syntax::relations_named(one)) statement.reads.insert({false, relation.text});
      if (file.models.empty()) continue;
      for (const parser::Token& token : parser::tokenize(statement.text)) {
        for (const syntax::Model& model : file.models) {
          if (token.key == ascii_lower(model.name.text)) statement.reads.insert({false, model.name.text});
        }
      }
    }
  };
  note_reads(file.views, false);
  note_reads(file.rules, true);
  note_reads(file.maps, true);
}

const Revision::Statement* Revision::Version::find(const Key& key) const {
  const auto found = statements.find(key);
  return found != statements.end() ? &found->second : nullptr;
}

Revision::Revision(std::span<const SourceText> before, std::span<const SourceText> after, std::filesystem::path home)
    : before_(before), after_(after), home_(std::move(home)), keys_(after_.order) {
  for (const Key& key : before_.order) {
    if (after_.find(key) == nullptr) keys_.push_back(key);
  }
}

// Whether it would mean the same in `file`. Paths start from the folder of the file that they stand in.
bool Revision::can_move(const Statement& statement, const std::string& file) const {
  const bool has_path = statement.is_source() || statement.place.word == "model";
  return !has_path || path_of(statement.place.file).parent_path() == path_of(file).parent_path();
}

Revision::Change Revision::change_of(const Key& key) const {
  const Statement *const was = before_.find(key), *const is = after_.find(key);
  if (was == nullptr) return is == nullptr ? Change::none : Change::added;
  if (is == nullptr) return Change::removed;
  return was->text == is->text && can_move(*was, is->place.file) ? Change::none : Change::edited;
}

// In the later version, directly or not.
std::set<Revision::Key> Revision::all_read_by(const Key& key) const {
  std::set<Key> found;
  for (std::vector<const Statement*> waiting{after_.find(key)}; !waiting.empty();) {
    const Statement* const statement = waiting.back();
    waiting.pop_back();
    if (statement == nullptr) continue;
    for (const Key& read : statement->reads) {
      if (found.insert(read).second) waiting.push_back(after_.find(read));
    }
  }
  return found;
}

const Revision::Statement& Revision::latest(const Key& key) const {
  const Statement* const statement = after_.find(key);
  return statement != nullptr ? *statement : before_.statements.at(key);
}

std::vector<Revision::Entry> Revision::rules() const {
  const auto is_other_now = [&](const Key& key) { return change_of(key) != Change::none && !latest(key).is_source(); };
  std::vector<Entry> entries;
  for (const Key& key : keys_) {
    if (!key.is_check) continue;
    Change change = change_of(key);
    if (change == Change::none && std::ranges::any_of(all_read_by(key), is_other_now)) change = Change::edited;
    entries.push_back({key.name, change});
  }
  return entries;
}

std::vector<Revision::Entry> Revision::sources() const {
  std::vector<Entry> entries;
  for (const Key& key : keys_) {
    if (latest(key).is_source()) entries.push_back({key.name, change_of(key)});
  }
  return entries;
}

// The version of each statement that is to hold; null for none.
Revision::Selection Revision::select(const Chooser& takes_rule, const Chooser& takes_source) const {
  std::set<Key> needed;
  for (const Key& key : keys_) {
    if (key.is_check && takes_rule(key.name)) needed.merge(all_read_by(key));
  }
  const auto is_taken = [&](const Key& key) {
    const Change change = change_of(key);
    if (change == Change::none) return true;
    if (key.is_check) return takes_rule(key.name);
    if (latest(key).is_source()) return takes_source(key.name) || (change == Change::added && needed.contains(key));
    return change == Change::removed || needed.contains(key);
  };
  Selection selection;
  std::vector<const Statement*> waiting;
  for (const Key& key : keys_) {
    const Statement* const statement = selection[key] = (is_taken(key) ? after_ : before_).find(key);
    if (statement != nullptr) waiting.push_back(statement);
  }
  while (!waiting.empty()) {
    const Statement* const statement = waiting.back();
    waiting.pop_back();
    for (const Key& read : statement->reads) {
      if (change_of(read) == Change::removed && selection[read] == nullptr)
        waiting.push_back(selection[read] = before_.find(read));
    }
  }
  return selection;
}

std::vector<SourceText> Revision::write(const Selection& selection) const {
  std::vector<SourceText> texts(after_.texts.begin(), after_.texts.end());
  std::set<Key> placed;
  // From the end, so that the places of the others hold.
  for (const Key& key : std::views::reverse(after_.order)) {
    const Statement &written = after_.statements.at(key), *const wanted = selection.at(key);
    std::string text;
    if (wanted != nullptr && can_move(*wanted, written.place.file)) {
      text = wanted->text;
      placed.insert(key);
    }
    // Later statements keep their lines where they can, for diagnostics.
    const auto lost_lines = std::ranges::count(written.text, '\n') - std::ranges::count(text, '\n');
    if (lost_lines > 0) text.append(static_cast<std::size_t>(lost_lines), '\n');
    std::ranges::find(texts, written.place.file, &SourceText::name)
        ->text.replace(written.place.begin, written.text.size(), text);
  }
  for (const Key& key : before_.order) {
    const Statement* const wanted = selection.at(key);
    if (wanted == nullptr || placed.contains(key)) continue;
    const auto host = std::ranges::find_if(texts, [&](const SourceText& one) { return can_move(*wanted, one.name); });
    if (host == texts.end()) {
      throw Error({.code = "bad-option",
                   .message = fmt::format("the {} '{}' cannot stay as it was, since {} is no longer included",
                                          wanted->place.word, key.name, wanted->place.file),
                   .hint = "take in all rules and sources"});
    }
    host->text += fmt::format("{}{}\n", host->text.ends_with('\n') ? "" : "\n", wanted->text);
  }
  return texts;
}

std::vector<SourceText> Revision::in_part(const Chooser& takes_rule, const Chooser& takes_source) const {
  return write(select(takes_rule, takes_source));
}

}  // namespace limno
