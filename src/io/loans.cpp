#include "io/loans.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/output_file.h"

namespace limno {
namespace {

constexpr std::string_view lent_prefix = "memory:";

std::string file_of_that_name(const std::filesystem::path& location) {
  return fmt::format("give a path; a file of this very name is ./{}", location.string());
}

}  // namespace

bool is_lent(const std::filesystem::path& location) { return location.native().starts_with(lent_prefix); }

std::string lent_location(std::string_view name) { return fmt::format("{}{}", lent_prefix, name); }

std::string lent_name(const std::filesystem::path& location) { return location.native().substr(lent_prefix.size()); }

std::filesystem::path located_from(const std::filesystem::path& base, const std::filesystem::path& location) {
  return is_lent(location) ? location : base / location;
}

std::filesystem::path folder_of_rules(const std::filesystem::path& rules) {
  return is_lent(rules) ? std::filesystem::path() : rules.parent_path();
}

std::filesystem::path table_in_folder(const std::filesystem::path& folder, const std::filesystem::path& file) {
  return is_lent(folder) ? (folder / file).replace_extension() : folder / file;
}

void require_on_disk(const std::filesystem::path& path) {
  if (!is_lent(path)) return;
  throw Error({.code = "needs-disk",
               .message = fmt::format("cannot write {}: this output cannot be kept in memory", path.string()),
               .hint = file_of_that_name(path)});
}

// What is replaced goes outside the lock, since its destructor is the caller's code.
template <typename Item>
void Loans::put(Shelf<Item> Shelves::* shelf, const std::string& name, std::shared_ptr<const Item> item) const {
  const std::scoped_lock lock(mutex_);
  (shelves_.*shelf)[name].swap(item);
}

template <typename Item>
std::shared_ptr<const Item> Loans::find(Shelf<Item> Shelves::* shelf, const std::string& name) const {
  for (const Loans* loans = this; loans != nullptr; loans = loans->under_) {
    const std::scoped_lock lock(loans->mutex_);
    const Shelf<Item>& items = loans->shelves_.*shelf;
    if (const auto found = items.find(name); found != items.end()) return found->second;
  }
  return nullptr;
}

template <typename Item>
std::vector<std::string> Loans::names(Shelf<Item> Shelves::* shelf) const {
  std::vector<std::string> all;
  for (const Loans* loans = this; loans != nullptr; loans = loans->under_) {
    const std::scoped_lock lock(loans->mutex_);
    for (const auto& entry : loans->shelves_.*shelf) all.push_back(entry.first);
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

void Loans::put_table(const std::string& name, OpenTable open) const {
  put(&Shelves::tables, name, std::make_shared<const OpenTable>(std::move(open)));
}

void Loans::put_text(const std::string& name, std::string text) const {
  put(&Shelves::texts, name, std::make_shared<const std::string>(std::move(text)));
}

void Loans::put_classifier(std::shared_ptr<const LentClassifier> classifier) const {
  const std::string name = ascii_lower(classifier->name);
  put(&Shelves::classifiers, name, std::move(classifier));
}

void Loans::hand_down_tables() const {
  Shelf<OpenTable> replaced;
  const std::scoped_lock lock(mutex_, under_->mutex_);
  for (auto& [name, open] : shelves_.tables) under_->shelves_.tables[name].swap(open);
  replaced.swap(shelves_.tables);
}

std::shared_ptr<const Loans::OpenTable> Loans::table(const std::string& name) const {
  return find(&Shelves::tables, name);
}

std::shared_ptr<const std::string> Loans::text(const std::string& name) const { return find(&Shelves::texts, name); }

std::shared_ptr<const LentClassifier> Loans::classifier(const std::string& name) const {
  return find(&Shelves::classifiers, ascii_lower(name));
}

std::vector<std::string> Loans::table_names() const { return names(&Shelves::tables); }
std::vector<std::string> Loans::text_names() const { return names(&Shelves::texts); }
std::vector<std::string> Loans::classifier_names() const { return names(&Shelves::classifiers); }

bool is_absent_loan(const std::string& location, const Context& context) {
  return is_lent(location) && (context.loans == nullptr || !context.loans->table(lent_name(location)));
}

Error not_lent(std::string_view what, const std::filesystem::path& location, const std::vector<std::string>& names,
               const SourceRange& where, std::string remedy) {
  std::string nearest = suggest_nearest(lent_name(location), names);
  return Error({.code = "not-lent",
                .where = where,
                .message = fmt::format("{}: this job was given no {} of that name in memory", location.string(), what),
                .hint = nearest.empty() ? std::move(remedy) : std::move(nearest)});
}

const Loans& loans_for_output(const std::filesystem::path& location, const Context& context) {
  if (context.loans != nullptr) return *context.loans;
  throw Error({.code = "not-lent",
               .message = fmt::format("cannot write {}: only a program that calls Limno can take an output in memory",
                                      location.string()),
               .hint = file_of_that_name(location)});
}

void write_rules_text(const std::filesystem::path& path, std::string text, const Context& context) {
  if (!is_lent(path)) return write_file(path, text);
  loans_for_output(path, context).put_text(lent_name(path), std::move(text));
}

}  // namespace limno
