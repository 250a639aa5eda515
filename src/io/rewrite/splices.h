#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/encoding.h"
#include "io/rewrite/file_job.h"

namespace limno::rewrite {

// Changes to a text file, at places in what decoded_stream makes of it. All other bytes are kept.
class Splices {
 public:
  Splices(const FileJob& job, Encoding encoding) : job_(job), encoding_(std::move(encoding)) {}

  const Encoding& encoding() const { return encoding_; }

  // Whether the file's encoding has all the characters of the edit's text. If not, the edit is refused.
  bool can_hold(Edit& edit) const;

  // In any order, and with no overlap. Those that start at one place keep their order.
  void replace(std::uint64_t begin, std::uint64_t end, std::string text);

  // After all else, with the file's own line end.
  void append_line(std::string line) { new_lines_.push_back(std::move(line)); }

  // Writes the job's target, unless there is no change; then it returns false.
  bool write();

 private:
  struct Splice {
    std::uint64_t begin = 0, end = 0;
    std::string text;
  };

  template <typename Sink>
  void apply(Stream& text, Sink write) const;

  const FileJob& job_;
  Encoding encoding_;
  std::vector<Splice> splices_;
  std::vector<std::string> new_lines_;
};

// The encoding in which a file of delimited text or JSON was read.
Encoding encoding_of(const FileJob& job);

}  // namespace limno::rewrite
