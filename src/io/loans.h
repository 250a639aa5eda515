#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.h"
#include "base/diagnostic.h"

struct ArrowArrayStream;

// What a job's caller holds in memory, under locations of the form `memory:NAME`. Those never reach the file system.
namespace limno {

bool is_lent(const std::filesystem::path& location);
std::string lent_location(std::string_view name);
// Of a location that is_lent.
std::string lent_name(const std::filesystem::path& location);

// `base / location`, but for a lent location, which is the same from everywhere.
std::filesystem::path located_from(const std::filesystem::path& base, const std::filesystem::path& location);
// Where the relative paths of these rules start. Empty is the working folder.
std::filesystem::path folder_of_rules(const std::filesystem::path& rules);
// `folder / file`. A table in memory has no format, and so no extension.
std::filesystem::path table_in_folder(const std::filesystem::path& folder, const std::filesystem::path& file);

// Throws Error for a lent location. For what can only be a file or a folder.
void require_on_disk(const std::filesystem::path& path);

// As the public Classifier.
struct LentClassifier {
  std::string name;
  std::function<std::vector<double>(ArrowArrayStream& left, ArrowArrayStream& right)> score;
  std::optional<double> threshold;
  bool symmetric = false;
  std::string version;
  mutable std::mutex turn;  // held during a call of `score`
};

// Any thread may use it. Jobs leave their outputs here, so like a folder it is written through a const reference.
class Loans {
 public:
  using OpenTable = std::function<void(ArrowArrayStream& out)>;

  // What it lacks is looked for in `under`, which must outlive it.
  explicit Loans(const Loans* under = nullptr) : under_(under) {}

  void put_table(const std::string& name, OpenTable open) const;
  void put_text(const std::string& name, std::string text) const;
  void put_classifier(std::shared_ptr<const LentClassifier> classifier) const;
  // Moves all its tables to `under`, in one step.
  void hand_down_tables() const;

  // Each is null if there is none. A classifier's name may be in any letter case, as in a rule.
  std::shared_ptr<const OpenTable> table(const std::string& name) const;
  std::shared_ptr<const std::string> text(const std::string& name) const;
  std::shared_ptr<const LentClassifier> classifier(const std::string& name) const;

  // Sorted.
  std::vector<std::string> table_names() const;
  std::vector<std::string> text_names() const;
  std::vector<std::string> classifier_names() const;

 private:
  template <typename Item>
  using Shelf = std::map<std::string, std::shared_ptr<const Item>>;
  struct Shelves {
    Shelf<OpenTable> tables;
    Shelf<std::string> texts;
    Shelf<LentClassifier> classifiers;
  };

  template <typename Item>
  void put(Shelf<Item> Shelves::* shelf, const std::string& name, std::shared_ptr<const Item> item) const;
  template <typename Item>
  std::shared_ptr<const Item> find(Shelf<Item> Shelves::* shelf, const std::string& name) const;
  template <typename Item>
  std::vector<std::string> names(Shelf<Item> Shelves::* shelf) const;

  const Loans* under_;
  mutable std::mutex mutex_;
  mutable Shelves shelves_;
};

// Whether the location is a table in memory that this job was not lent.
bool is_absent_loan(const std::string& location, const Context& context);

// That there is no `what`, such as "table", at the location. `remedy` is the hint unless one of `names` is near.
Error not_lent(std::string_view what, const std::filesystem::path& location, const std::vector<std::string>& names,
               const SourceRange& where, std::string remedy);

// Where an output at this lent location goes. Throws Error if the job has no such place.
const Loans& loans_for_output(const std::filesystem::path& location, const Context& context);

// To a file, or to memory.
void write_rules_text(const std::filesystem::path& path, std::string text, const Context& context);

}  // namespace limno
