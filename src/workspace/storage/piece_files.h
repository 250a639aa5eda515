#pragma once

#include <filesystem>
#include <map>
#include <random>

#include "workspace/storage/descriptor.h"
#include "workspace/storage/packing.h"
#include "workspace/storage/piece.h"

namespace limno::storage {

// The files that hold a workspace's pieces. A large piece is written at once, to a file of its own. Small ones wait in
// memory for the commit, which packs those that are still wanted into one file for each Worth.
class PieceFiles {
 public:
  PieceFiles(std::filesystem::path workspace, const Context& context);
  // Removes the files that no commit can have named.
  ~PieceFiles();

  const Context& context() const { return context_; }

  // Maps the files that `list` gave. One that is missing or cut short is an error only for those who read its pieces.
  void open(std::string_view list);
  std::string list() const;
  // Removes the files that are not listed.
  void remove_orphans() const;

  PiecePtr add(const Draft& draft, Worth worth);
  PiecePtr add(std::span<const std::byte> bytes, Worth worth);
  PiecePtr unpack(Unpacker& in) const;
  static void pack(Packer& out, const Piece& piece);

  // Whether it failed a test, or its file's size or time is not as it was written.
  bool is_suspect(const Piece& piece) const;
  // Takes the files' present times for the right ones, once all their pieces have been tested.
  void accept_times();

  // The steps of a commit. `prepare` makes these pieces durable, and lists no other file. They are moved out of files
  // that are mostly dead. `finish`, once the catalogue has committed, removes the files that are no longer listed.
  void prepare(std::span<Piece* const> live);
  void expose();
  void finish();

 private:
  struct File {
    Worth worth = Worth::primary;
    std::uint64_t size = 0, time = 0;              // as listed
    std::uint64_t found_size = 0, found_time = 0;  // when it was opened
    std::shared_ptr<const std::byte> mapping;
    std::string problem;                   // why it has no mapping
    std::unique_ptr<Descriptor> unsynced;  // kept open, since only it is sure to hear of a failed write
    bool exposed = true;                   // a catalogue may name it
  };

  std::filesystem::path path_of(std::uint64_t id, Worth worth) const;
  Diagnostic damage(std::uint64_t id, Worth worth, const std::string& problem) const;
  void map(std::uint64_t id, File& file) const;
  std::uint64_t write(Worth worth, std::span<const std::span<const std::byte>> sections);
  void write_pack(Worth worth, std::span<Piece* const> pieces);

  std::filesystem::path workspace_, folder_;
  const Context& context_;
  std::map<std::uint64_t, File> files_;
  std::vector<std::filesystem::path> dropped_;
  std::uint64_t next_id_ = 1;
  std::uint64_t salt_ = std::random_device()();
};

}  // namespace limno::storage
