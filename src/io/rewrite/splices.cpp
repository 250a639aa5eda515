#include "io/rewrite/splices.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/rewrite/packed_file.h"

namespace limno::rewrite {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20U;

std::string_view view_of(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

// The byte-order marks that decoded_stream leaves out of UTF-8.
std::string leading_marks(const Input& input) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  const StreamPtr stream = input.stream();
  std::string marks;
  for (std::string next(mark.size(), '\0'); stream->read(next) == mark.size() && next == mark;) marks += mark;
  return marks;
}

}  // namespace

bool Splices::can_hold(Edit& edit) const {
  if (encoding_.is_utf8() || encoded_text(edit.text, encoding_)) return true;
  edit.refusal = fmt::format("the file is in {}, which cannot spell the new value", encoding_.name);
  return false;
}

void Splices::replace(std::uint64_t begin, std::uint64_t end, std::string text) {
  splices_.push_back({begin, end, std::move(text)});
}

template <typename Sink>
void Splices::apply(Stream& text, Sink write) const {
  std::string line_end;
  char last = '\n';
  const auto sink = [&](std::string_view piece) {
    if (const std::size_t end = line_end.empty() ? piece.find_first_of("\r\n") : piece.npos; end != piece.npos)
      line_end = piece.substr(end, piece.substr(end).starts_with("\r\n") ? 2 : 1);
    if (!piece.empty()) last = piece.back();
    write(piece);
  };
  Buffer<char> block(block_bytes);
  std::string_view ready;
  std::uint64_t at = 0;
  // A splice may reach past the end, by the line end that readers supply.
  const auto pass = [&](std::uint64_t end, bool keep) {
    while (at < end) {
      if (ready.empty()) {
        job_.request.context.check_cancelled();
        ready = {block.data(), text.read(block)};
        if (ready.empty()) return;
      }
      const std::string_view piece = ready.substr(0, end - at);
      if (keep) sink(piece);
      ready.remove_prefix(piece.size());
      at += piece.size();
    }
  };
  for (const Splice& splice : splices_) {
    pass(splice.begin, true);
    sink(splice.text);
    pass(splice.end, false);
  }
  pass(UINT64_MAX, true);
  if (line_end.empty()) line_end = "\n";
  if (!new_lines_.empty() && last != '\n' && last != '\r') write(line_end);
  for (const std::string& line : new_lines_) write(line + line_end);
}

bool Splices::write() {
  if (splices_.empty() && new_lines_.empty()) return false;
  std::ranges::stable_sort(splices_, {}, &Splice::begin);
  const Input& input = job_.input;
  const Context& context = job_.request.context;
  PackedFile file(job_.target, input.compression());
  if (encoding_.is_utf8()) {
    file.write(leading_marks(input));
    apply(*decoded_stream(input, encoding_), [&](std::string_view piece) { file.write(piece); });
    file.commit();
    return true;
  }

  // Some encodings have two spellings for a character, so the way back is tried on the text as it is.
  const Buffer<char> original = input.read_all(context);
  Buffer<char> text = read_to_end(*decoded_stream(input, encoding_), original.size(), context);
  std::optional<Buffer<char>> bytes = encoded_text(view_of(text), encoding_);
  if (bytes && view_of(original).ends_with(view_of(*bytes))) {
    file.write(view_of(original).substr(0, original.size() - bytes->size()));
    text.clear();
    apply(*decoded_stream(input, encoding_), [&](std::string_view piece) { text.append(piece); });
    bytes = encoded_text(view_of(text), encoding_);
  } else {
    bytes.reset();
  }
  if (!bytes) throw NotRewritable(fmt::format("{} would not keep its bytes in {}", input.name(), encoding_.name));
  file.write(view_of(*bytes));
  file.commit();
  return true;
}

Encoding encoding_of(const FileJob& job) {
  std::vector<SourceNote> told_already;
  const std::optional<Encoding> evident = evident_encoding(job.input, job.request.spec, told_already);
  return evident ? *evident : guess_encoding(job.input, job.request.context, told_already);
}

}  // namespace limno::rewrite
