#include "learn/download.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <thread>

#include "base/text.h"
#include "io/certificates.h"
#include "io/output_file.h"
#include "learn/shared_library.h"

#undef curl_easy_setopt
#undef curl_easy_getinfo
#define LIMNO_CURL(name) LIMNO_LIBRARY_FUNCTION("libcurl.so.4", name)

namespace limno {
namespace {

constexpr int most_redirects = 10, most_tries = 3;
constexpr long connect_seconds = 20, silent_seconds = 120;
constexpr std::chrono::milliseconds first_pause{250};

// "https://host:port"
std::string origin_of(std::string_view url) {
  const std::size_t scheme = url.find("://");
  return scheme == std::string_view::npos ? "" : ascii_lower(url.substr(0, url.find_first_of("/?#", scheme + 3)));
}

// One GET, whose body is kept only if the status is 200.
class Request {
 public:
  Request(const Download& download, const std::string& url, const Context& context)
      : download_(download), context_(context), handle_(new_handle(), LIMNO_CURL(curl_easy_cleanup)) {
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, origin_of(download.url).starts_with("https:") ? "https" : "http,https");
    set(CURLOPT_USERAGENT, "limno");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, silent_seconds);
    set(CURLOPT_WRITEFUNCTION, &on_bytes);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_XFERINFOFUNCTION, &on_progress);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    const Certificates trusted = trusted_certificates();
    if (!trusted.file.empty()) set(CURLOPT_CAINFO, trusted.file.c_str());
    if (!trusted.folder.empty()) set(CURLOPT_CAPATH, trusted.folder.c_str());
    if (!download.token.empty() && origin_of(url) == origin_of(download.url)) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, download.token.c_str());
    }
  }

  CURLcode perform() {
    const CURLcode code = LIMNO_CURL(curl_easy_perform)(handle_.get());
    if (thrown_) std::rethrow_exception(thrown_);
    if (code == CURLE_OK && status() == 200) file().commit();
    return code;
  }
  long status() const { return info<long>(CURLINFO_RESPONSE_CODE); }
  const char* redirect() const { return info<const char*>(CURLINFO_REDIRECT_URL); }

 private:
  static CURL* new_handle() {
    static const CURLcode started = LIMNO_CURL(curl_global_init)(CURL_GLOBAL_DEFAULT);
    CURL* const handle = started == CURLE_OK ? LIMNO_CURL(curl_easy_init)() : nullptr;
    if (handle == nullptr) throw std::bad_alloc();
    return handle;
  }
  template <typename Value>
  void set(CURLoption option, Value value) {
    LIMNO_CURL(curl_easy_setopt)(handle_.get(), option, value);
  }
  template <typename Value>
  Value info(CURLINFO what) const {
    Value value{};
    LIMNO_CURL(curl_easy_getinfo)(handle_.get(), what, &value);
    return value;
  }
  OutputFile& file() { return file_ ? *file_ : file_.emplace(download_.target); }

  // Exceptions must not pass through libcurl, so these two keep theirs for perform().
  static std::size_t on_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    auto& request = *static_cast<Request*>(self);
    try {
      if (request.status() == 200) request.file().write({bytes, size});
      return size;
    } catch (...) {
      request.thrown_ = std::current_exception();
      return 0;
    }
  }
  static int on_progress(void* self, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    auto& request = *static_cast<Request*>(self);
    try {
      request.context_.check_cancelled();
      request.context_.progress(request.download_.step, done, total);
      return 0;
    } catch (...) {
      request.thrown_ = std::current_exception();
      return 1;
    }
  }

  const Download& download_;
  const Context& context_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_;
  std::optional<OutputFile> file_;
  std::exception_ptr thrown_;
};

struct Attempt {
  DownloadResult result;
  bool may_pass = false;
};

// Redirects are followed here, not by libcurl, so that where the token goes does not rest on libcurl's version.
Attempt attempt(const Download& download, const Context& context) {
  std::string url = download.url;
  for (int redirects = 0; redirects <= most_redirects; ++redirects) {
    Request request(download, url, context);
    const CURLcode code = request.perform();
    const long status = request.status();
    if (code != CURLE_OK) {
      return {{.failure = LIMNO_CURL(curl_easy_strerror)(code)},
              code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING ||
                  code == CURLE_HTTP2_STREAM};
    }
    if (status == 200) return {{.status = status}};
    if (request.redirect() == nullptr) {
      return {{status, fmt::format("the server answered with status {}", status)}, status == 429 || status >= 500};
    }
    url = request.redirect();
  }
  return {{.failure = "too many redirects"}};
}

}  // namespace

DownloadResult download(const Download& request, const Context& context) {
  for (int tries = 1;; ++tries) {
    Attempt latest = attempt(request, context);
    if (!latest.may_pass || tries == most_tries) return std::move(latest.result);
    std::this_thread::sleep_for(first_pause * tries * tries);
    context.check_cancelled();
  }
}

}  // namespace limno
