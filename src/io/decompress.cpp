#include "io/decompress.h"

#include <bzlib.h>
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "base/diagnostic.h"

namespace limno {
namespace {

class Unpacker : public Stream {
 public:
  Unpacker(StreamPtr packed, std::string name) : packed_(std::move(packed)), name_(std::move(name)) {}
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  ~Unpacker() override = default;

  std::size_t read(std::span<char> out) final {
    std::size_t filled = 0;
    while (filled < out.size()) {
      if (pending_.empty()) refill();
      if (pending_.empty() && complete_) break;
      const Step step = unpack(pending_, out.subspan(filled, std::min(out.size() - filled, largest_step)));
      if (step.taken + step.made == 0 && !step.complete) fail("it stops short");
      pending_ = pending_.subspan(step.taken);
      filled += step.made;
      complete_ = step.complete;
      check_expansion(name_, taken_ += step.taken, made_ += step.made);
    }
    return filled;
  }

 protected:
  struct Step {
    std::size_t taken = 0, made = 0;
    bool complete = false;  // a member has just ended
  };
  virtual Step unpack(std::span<char> in, std::span<char> out) = 0;

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error({.code = "bad-compression",
                 .message = fmt::format("{}: the compressed data is damaged: {}", name_, cause),
                 .hint = "copy or download the file again"});
  }

 private:
  static constexpr std::size_t largest_step = std::size_t{1} << 20U;

  // Small at first, as often only the head is wanted.
  void refill() {
    buffer_.clear();
    buffer_.resize(std::clamp<std::size_t>(taken_, std::size_t{16} << 10U, largest_step));
    pending_ = {buffer_.data(), packed_->read(buffer_)};
  }

  StreamPtr packed_;
  std::string name_;
  Buffer<char> buffer_;
  std::span<char> pending_;
  std::uint64_t taken_ = 0, made_ = 0;
  bool complete_ = false;
};

class GzipStream final : public Unpacker {
 public:
  GzipStream(StreamPtr packed, std::string name) : Unpacker(std::move(packed), std::move(name)) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&state_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&state_); }

 private:
  Step unpack(std::span<char> in, std::span<char> out) override {
    // Tapes and some archivers pad the last member with zeros.
    if (state_.total_in == 0 && !in.empty() && in[0] == '\0') return {.taken = 1, .complete = true};
    state_.next_in = reinterpret_cast<Bytef*>(in.data());
    state_.avail_in = static_cast<uInt>(in.size());
    state_.next_out = reinterpret_cast<Bytef*>(out.data());
    state_.avail_out = static_cast<uInt>(out.size());
    const int status = inflate(&state_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      fail(state_.msg != nullptr ? state_.msg : zError(status));
    }
    const Step step{in.size() - state_.avail_in, out.size() - state_.avail_out, status == Z_STREAM_END};
    if (step.complete) inflateReset(&state_);
    return step;
  }

  z_stream state_{};
};

class ZstdStream final : public Unpacker {
 public:
  ZstdStream(StreamPtr packed, std::string name) : Unpacker(std::move(packed), std::move(name)) {
    if (!state_) throw std::bad_alloc();
  }

 private:
  Step unpack(std::span<char> in, std::span<char> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) fail(ZSTD_getErrorName(status));
    return {from.pos, to.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Bzip2Stream final : public Unpacker {
 public:
  Bzip2Stream(StreamPtr packed, std::string name) : Unpacker(std::move(packed), std::move(name)) { start_member(); }
  ~Bzip2Stream() override { BZ2_bzDecompressEnd(&state_); }

 private:
  void start_member() {
    if (BZ2_bzDecompressInit(&state_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  Step unpack(std::span<char> in, std::span<char> out) override {
    state_.next_in = in.data();
    state_.avail_in = static_cast<unsigned>(in.size());
    state_.next_out = out.data();
    state_.avail_out = static_cast<unsigned>(out.size());
    const int status = BZ2_bzDecompress(&state_);
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status != BZ_OK && status != BZ_STREAM_END) fail("it is not valid bzip2");
    const Step step{in.size() - state_.avail_in, out.size() - state_.avail_out, status == BZ_STREAM_END};
    if (step.complete) {
      BZ2_bzDecompressEnd(&state_);
      start_member();
    }
    return step;
  }

  bz_stream state_{};
};

// Text could start with BZh and a digit too, but not go on with the mark of a block or of the end.
bool has_bzip2_signature(std::string_view head) {
  return head.starts_with("BZh") && head.size() > 4 &&
         (head.substr(4).starts_with("1AY&SY") || head.substr(4).starts_with("\x17rE8P\x90"));
}

}  // namespace

Compression compression_of(std::string_view first_bytes) {
  if (first_bytes.starts_with("\x1F\x8B")) return Compression::gzip;
  // The second is a skippable frame, with which pzstd starts.
  if (first_bytes.starts_with("\x28\xB5\x2F\xFD") || first_bytes.starts_with("P*M\x18")) return Compression::zstd;
  return has_bzip2_signature(first_bytes) ? Compression::bzip2 : Compression::none;
}

StreamPtr decompressed(StreamPtr packed, Compression compression, const std::string& name) {
  if (compression == Compression::gzip) return std::make_unique<GzipStream>(std::move(packed), name);
  if (compression == Compression::zstd) return std::make_unique<ZstdStream>(std::move(packed), name);
  if (compression == Compression::bzip2) return std::make_unique<Bzip2Stream>(std::move(packed), name);
  return packed;
}

}  // namespace limno
