#include "io/rewrite/packed_file.h"

#include <bzlib.h>
#include <zlib.h>
#include <zstd.h>

#include <new>

namespace limno::rewrite {

// With settings that never change, a compressor can fail only for want of memory.
class PackedFile::Packer {
 public:
  struct Step {
    std::size_t taken = 0, made = 0;
    bool ended = false;
  };

  Packer() = default;
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  virtual ~Packer() = default;

  virtual Step pack(std::string_view in, std::span<char> out, bool last) = 0;
};

namespace {

constexpr std::size_t packed_block_bytes = std::size_t{1} << 18U;

class Gzip final : public PackedFile::Packer {
 public:
  Gzip() {
    constexpr int gzip_header = 16, memory_level = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + gzip_header, memory_level,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Gzip() override { deflateEnd(&stream_); }

  Step pack(std::string_view in, std::span<char> out, bool last) override {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
    return {in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == Z_STREAM_END};
  }

 private:
  z_stream stream_{};
};

class Bzip2 final : public PackedFile::Packer {
 public:
  Bzip2() {
    constexpr int largest_blocks = 9;
    if (BZ2_bzCompressInit(&stream_, largest_blocks, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2() override { BZ2_bzCompressEnd(&stream_); }

  Step pack(std::string_view in, std::span<char> out, bool last) override {
    stream_.next_in = const_cast<char*>(in.data());
    stream_.avail_in = static_cast<unsigned>(in.size());
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<unsigned>(out.size());
    const int status = BZ2_bzCompress(&stream_, last ? BZ_FINISH : BZ_RUN);
    return {in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == BZ_STREAM_END};
  }

 private:
  bz_stream stream_{};
};

class Zstd final : public PackedFile::Packer {
 public:
  Zstd() {
    if (!stream_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_checksumFlag, 1);
  }

  Step pack(std::string_view in, std::span<char> out, bool last) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t left = ZSTD_compressStream2(stream_.get(), &to, &from, last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) throw std::bad_alloc();
    return {from.pos, to.pos, last && left == 0};
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

std::unique_ptr<PackedFile::Packer> packer_for(Compression compression) {
  if (compression == Compression::gzip) return std::make_unique<Gzip>();
  if (compression == Compression::bzip2) return std::make_unique<Bzip2>();
  return compression == Compression::zstd ? std::make_unique<Zstd>() : nullptr;
}

}  // namespace

PackedFile::PackedFile(std::filesystem::path path, Compression compression)
    : file_(std::move(path)), packer_(packer_for(compression)), packed_(packer_ ? packed_block_bytes : 0) {}

PackedFile::~PackedFile() = default;

void PackedFile::write(std::string_view bytes) { packer_ ? pack(bytes, false) : file_.write(bytes); }

void PackedFile::commit() {
  if (packer_) pack({}, true);
  file_.commit();
}

void PackedFile::pack(std::string_view bytes, bool last) {
  while (last || !bytes.empty()) {
    const Packer::Step step = packer_->pack(bytes.substr(0, packed_block_bytes), packed_, last);
    file_.write({packed_.data(), step.made});
    bytes.remove_prefix(step.taken);
    if (step.ended) return;
  }
}

}  // namespace limno::rewrite
