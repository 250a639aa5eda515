#include "workspace/store.h"

#include <stdexcept>

#include "base/confinement.h"
#include "workspace/storage/catalogue.h"
#include "workspace/storage/counts.h"
#include "workspace/storage/folder.h"
#include "workspace/storage/relation.h"

namespace limno {
namespace {

using storage::PiecePtr;
using storage::Worth;

// The names of the catalogue's entries start with their kind.
const std::string files_entry = "files";
const std::string relation_kind = "relation/", counts_kind = "counts/", record_kind = "record/",
                  long_record_kind = "long/";

// A longer record is a piece, so that only those who want it read it.
constexpr std::size_t most_record_bytes = 16384;

template <typename Map, typename Use>
void for_each_under(const Map& map, const std::string& prefix, Use use) {
  for (auto entry = map.lower_bound(prefix); entry != map.end() && entry->first.starts_with(prefix); ++entry) {
    use(entry->first, entry->second);
  }
}

std::string text_of(const storage::Piece& piece) {
  return {reinterpret_cast<const char*>(piece.read(0, piece.size())), piece.size()};
}

}  // namespace

struct Store::State {
  State(const std::filesystem::path& folder, Access given_access, Context given_context)
      : access(given_access), context(std::move(given_context)), catalogue(folder), files(folder, context) {}

  void load() {
    const auto list = catalogue.entries().find(files_entry);
    if (list == catalogue.entries().end()) storage::throw_malformed();
    files.open(list->second);
    const auto unpack_all = [&](const std::string& kind, auto& into, auto make) {
      for_each_under(catalogue.entries(), kind, [&](const std::string& name, const std::string& value) {
        storage::Unpacker in(value);
        into.emplace(name.substr(kind.size()), make(in));
      });
    };
    unpack_all(relation_kind, relations, [&](auto& in) { return std::make_unique<storage::Relation>(files, in); });
    unpack_all(counts_kind, counts, [&](auto& in) { return std::make_unique<storage::Counts>(files, in); });
    unpack_all(long_record_kind, long_records, [&](auto& in) { return files.unpack(in); });
  }

  void save() {
    const auto pack_all = [&](const std::string& kind, const auto& from, auto pack) {
      for (const auto& [name, item] : from) {
        storage::Packer out;
        pack(*item, out);
        catalogue.put(kind + name, std::move(out).finish());
      }
    };
    pack_all(relation_kind, relations, [](const auto& relation, auto& out) { relation.pack(out); });
    pack_all(counts_kind, counts, [](const auto& own, auto& out) { own.pack(out); });
    pack_all(long_record_kind, long_records,
             [](const auto& piece, auto& out) { storage::PieceFiles::pack(out, piece); });
    catalogue.put(files_entry, files.list());
  }

  void for_each_piece(const std::function<void(Damage::Part, const std::string&, storage::Piece&)>& use) const {
    for (const auto& [name, relation] : relations) {
      for (const PiecePtr& piece : relation->pieces(Worth::primary)) use(Damage::Part::rows, name, *piece);
      for (const PiecePtr& piece : relation->pieces(Worth::derived)) use(Damage::Part::index, name, *piece);
    }
    for (const auto& [name, own] : counts) {
      for (const PiecePtr& piece : own->pieces()) use(Damage::Part::counts, name, *piece);
    }
    for (const auto& [name, piece] : long_records) use(Damage::Part::rows, name, *piece);
  }

  // A write that fails may be half done, so nothing can be committed after it.
  void write(const std::function<void()>& step) {
    if (access == Access::read) throw std::logic_error("the workspace was opened only for reading");
    if (std::exchange(broken, true)) {
      throw Error({.code = "workspace-io",
                   .message = "an earlier write to the workspace failed",
                   .hint = "open the workspace again: it is as its last commit left it"});
    }
    step();
    broken = false;
  }

  Access access;
  Context context;
  std::optional<storage::WriterLock> lock;
  std::optional<storage::NewFolder> new_folder;
  storage::Catalogue catalogue;
  storage::PieceFiles files;
  std::map<std::string, std::unique_ptr<storage::Relation>> relations;
  std::map<std::string, std::unique_ptr<storage::Counts>> counts;
  std::map<std::string, PiecePtr> long_records;
  bool broken = false;
};

Store::Store(const std::filesystem::path& folder, Access access, const Context& context)
    : state_(std::make_unique<State>(folder, access, context)) {
  require_allowed(folder);
  if (access == Access::create) {
    state_->new_folder.emplace(folder, state_->lock);
    return;
  }
  storage::require_workspace(folder);
  if (access == Access::write) state_->lock.emplace(folder);
  state_->catalogue.load([&] { state_->load(); });
  if (access == Access::write) state_->files.remove_orphans();
}

Store::~Store() = default;

std::uint64_t Store::commits() const { return state_->catalogue.commits(); }

const StoredRelation* Store::relation(const std::string& name) const {
  const auto found = state_->relations.find(name);
  return found == state_->relations.end() ? nullptr : found->second.get();
}

const StoredCounts* Store::counts(const std::string& name) const {
  const auto found = state_->counts.find(name);
  return found == state_->counts.end() ? nullptr : found->second.get();
}

std::optional<std::string> Store::record(const std::string& name) const {
  const auto& entries = state_->catalogue.entries();
  if (const auto found = entries.find(record_kind + name); found != entries.end()) return found->second;
  if (const auto found = state_->long_records.find(name); found != state_->long_records.end())
    return text_of(*found->second);
  return std::nullopt;
}

std::vector<std::pair<std::string, std::string>> Store::records(const std::string& prefix) const {
  std::vector<std::pair<std::string, std::string>> found;
  for_each_under(state_->catalogue.entries(), record_kind + prefix,
                 [&](const std::string& name, const std::string& value) {
                   found.emplace_back(name.substr(record_kind.size()), value);
                 });
  const auto short_ones = static_cast<std::ptrdiff_t>(found.size());
  for_each_under(state_->long_records, prefix,
                 [&](const std::string& name, const PiecePtr& piece) { found.emplace_back(name, text_of(*piece)); });
  std::inplace_merge(found.begin(), found.begin() + short_ones, found.end());
  return found;
}

void Store::put_relation(const std::string& name, const TablePtr& rows, RowId next_number,
                         std::span<const IndexSpec> indexes) {
  state_->write([&] {
    state_->relations[name] = std::make_unique<storage::Relation>(state_->files, rows, next_number, indexes);
  });
}

void Store::set_indexes(const std::string& name, std::span<const IndexSpec> indexes) {
  state_->write([&] { state_->relations.at(name)->set_indexes(indexes); });
}

void Store::apply(const std::string& name, const Change& change, std::span<const IndexSpec> indexes) {
  if (!change.empty()) state_->write([&] { state_->relations.at(name)->apply(change, indexes); });
}

void Store::drop_relation(const std::string& name) {
  state_->write([&] {
    state_->catalogue.drop(relation_kind + name);
    state_->relations.erase(name);
  });
}

void Store::add_counts(const std::string& name, const CountChanges& changes) {
  state_->write([&] {
    auto& counts = state_->counts[name];
    if (!counts) counts = std::make_unique<storage::Counts>(state_->files);
    counts->add(changes);
  });
}

void Store::drop_counts(const std::string& name) {
  state_->write([&] {
    state_->catalogue.drop(counts_kind + name);
    state_->counts.erase(name);
  });
}

void Store::put_record(const std::string& name, std::string_view value) {
  state_->write([&] {
    if (value.size() > most_record_bytes) {
      state_->catalogue.drop(record_kind + name);
      state_->long_records[name] = state_->files.add(std::as_bytes(std::span(value)), Worth::primary);
    } else {
      state_->catalogue.drop(long_record_kind + name);
      state_->long_records.erase(name);
      state_->catalogue.put(record_kind + name, std::string(value));
    }
  });
}

void Store::drop_record(const std::string& name) {
  state_->write([&] {
    state_->catalogue.drop(record_kind + name);
    state_->catalogue.drop(long_record_kind + name);
    state_->long_records.erase(name);
  });
}

void Store::commit() {
  State& state = *state_;
  state.write([&] {
    std::vector<storage::Piece*> live;
    state.for_each_piece([&](Damage::Part, const std::string&, storage::Piece& piece) { live.push_back(&piece); });
    state.files.prepare(live);
    state.save();
    state.files.expose();
    state.catalogue.commit();
    if (state.new_folder) state.new_folder->publish();
    state.new_folder.reset();
    state.files.finish();
  });
}

std::vector<Store::Damage> Store::find_damage(bool thorough) const {
  std::vector<Damage> found;
  state_->for_each_piece([&](Damage::Part part, const std::string& name, const storage::Piece& piece) {
    const bool known = !found.empty() && found.back().part == part && found.back().name == name;
    if (!thorough && !state_->files.is_suspect(piece)) return;
    const auto damage = piece.find_damage(state_->context);
    if (damage && !known) found.push_back({part, name, *damage});
  });
  // So a copied workspace is read through once, and not by every later command.
  if (found.empty()) state_->files.accept_times();
  return found;
}

}  // namespace limno
