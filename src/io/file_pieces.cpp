#include "io/file_pieces.h"

#include <algorithm>

#include "io/csv/record_scanner.h"
#include "io/file_slice.h"

namespace limno {
namespace {

class FileWithGap final : public File {
 public:
  FileWithGap(FilePtr file, std::uint64_t begin, std::uint64_t end)
      : file_(std::move(file)), begin_(begin), gap_(end - begin) {}

  std::uint64_t size() const override { return file_->size() - gap_; }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    const std::size_t before = offset < begin_ ? std::min(out.size(), begin_ - offset) : 0;
    return file_->read_at(offset, out.first(before)) + file_->read_at(offset + before + gap_, out.subspan(before));
  }

 private:
  FilePtr file_;
  std::uint64_t begin_, gap_;
};

}  // namespace

std::optional<FilePiece> tail_of(const std::string& name, const FilePtr& file, std::uint64_t known_bytes,
                                 const SourceSpec& spec, const Context& context) {
  const FileReading* const known = spec.reading->file(name);
  const Input input(name, file);
  if (known == nullptr || known_bytes == 0 || input.compression() != Compression::none) return std::nullopt;
  const bool has_header = !known->delimiter.empty();
  const bool by_lines = (known->format == "jsonl" && spec.column_names.empty()) || known->format == "ntriples" ||
                        known->format == "nquads";
  // The tail alone could be taken for another encoding than the whole.
  if (has_header ? known->encoding != "UTF-8" && !spec.options.encoding : !by_lines) return std::nullopt;

  const std::string head = input.head(std::min<std::uint64_t>(known_bytes, std::uint64_t{1} << 20U));
  char last = 0;
  file->read_at(known_bytes - 1, {&last, 1});
  if (last != '\n' || head.find('\0') != std::string::npos) return std::nullopt;
  std::size_t header_bytes = 0;
  for (std::uint64_t line = 0; line < known->header_lines; ++line)
    header_bytes = csv::past_line_end(head, header_bytes);
  if (header_bytes >= head.size() && head.size() < known_bytes) return std::nullopt;

  const FilePtr tail = std::make_shared<FileWithGap>(file, header_bytes, known_bytes);
  return FilePiece{{name, tail->size(), [tail] { return FilePtr(tail); }},
                   count_lines(*file, known_bytes, context) - known->header_lines};
}

}  // namespace limno
