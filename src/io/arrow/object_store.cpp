#include <arrow/filesystem/filesystem.h>
#include <arrow/filesystem/s3fs.h>
#include <arrow/io/interfaces.h>

#include <atomic>
#include <cstdlib>

#include "io/arrow/module.h"
#include "io/certificates.h"

namespace limno {
namespace {

std::shared_ptr<arrow::fs::FileSystem> make_s3_client(const std::string& url, std::string& path) {
  must(arrow::fs::EnsureS3Initialized());
  auto options = must(arrow::fs::S3Options::FromUri(url, &path));
  // By default, a wrong endpoint is tried for half a minute.
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsStandardRetryStrategy(/*max_attempts=*/3);
  // And a busy store is given up on after three seconds.
  options.request_timeout = 60;
  const Certificates trusted = trusted_certificates();
  options.tls_ca_file_path = trusted.file;
  options.tls_ca_dir_path = trusted.folder;
  return must(arrow::fs::S3FileSystem::Make(options));
}

// The client's threads must stop before its libraries are unloaded, and before the end of the statics that Arrow makes
// with its first client. What is registered later runs earlier at exit, so this must follow each try up to that one.
void stop_s3_at_exit() {
  std::ignore = std::atexit([] { std::ignore = arrow::fs::EnsureS3Finalized(); });
}

std::shared_ptr<arrow::fs::FileSystem> connect_to_s3(const std::string& url, std::string& path) {
  static std::atomic<bool> connected = false;
  try {
    auto client = make_s3_client(url, path);
    if (!connected.exchange(true)) stop_s3_at_exit();
    return client;
  } catch (...) {
    if (!connected) stop_s3_at_exit();
    throw;
  }
}

class StoredFile final : public File {
 public:
  StoredFile(ArrowInput input, std::uint64_t size) : input_(std::move(input)), size_(size) {}

  std::uint64_t size() const override { return size_; }
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    if (offset >= size_ || out.empty()) return 0;
    const auto wanted = static_cast<std::int64_t>(std::min<std::uint64_t>(out.size(), size_ - offset));
    if (must(input_->ReadAt(static_cast<std::int64_t>(offset), wanted, out.data())) != wanted) {
      throw std::runtime_error("it changed while it was read");
    }
    return static_cast<std::size_t>(wanted);
  }

 private:
  ArrowInput input_;
  std::uint64_t size_;
};

class Store final : public ObjectStore {
 public:
  explicit Store(const std::string& url)
      : files_(url.starts_with("s3:") ? connect_to_s3(url, root_) : must(arrow::fs::FileSystemFromUri(url, &root_))) {}

  const std::string& root() const override { return root_; }

  std::vector<Object> list(const std::string& path) const override {
    const arrow::fs::FileInfo info = must(files_->GetFileInfo(path));
    if (info.IsFile()) return {{.size = static_cast<std::uint64_t>(info.size())}};
    std::vector<Object> objects;
    if (!info.IsDirectory()) return objects;
    arrow::fs::FileSelector below;
    below.base_dir = path;
    below.recursive = true;
    for (const auto& file : must(files_->GetFileInfo(below))) {
      // HDFS answers with whole URLs.
      const std::size_t start = file.path().find(path) + path.size() - (path.ends_with('/') ? 1 : 0);
      if (file.IsFile()) objects.push_back({file.path().substr(start), static_cast<std::uint64_t>(file.size())});
    }
    return objects;
  }

  FilePtr open(const std::string& path, std::uint64_t size) const override {
    // With the size known, opening costs no request.
    arrow::fs::FileInfo info(path, arrow::fs::FileType::File);
    info.set_size(static_cast<std::int64_t>(size));
    return std::make_shared<StoredFile>(must(files_->OpenInputFile(info)), size);
  }

 private:
  std::string root_;
  std::shared_ptr<arrow::fs::FileSystem> files_;
};

}  // namespace

std::unique_ptr<ObjectStore> connect_to_store(const std::string& url) { return std::make_unique<Store>(url); }

}  // namespace limno
