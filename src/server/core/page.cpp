#include "server/core/page.h"

#include <algorithm>

#include "server/core/embedded.h"

namespace limno::server {
namespace {

std::string media_type_of(const std::filesystem::path& file) {
  static const std::map<std::string, std::string> types = {
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".svg", "image/svg+xml"},
      {".png", "image/png"},
      {".txt", "text/plain; charset=utf-8"},
  };
  const auto found = types.find(file.extension().string());
  return found == types.end() ? "application/octet-stream" : found->second;
}

}  // namespace

HttpResponse page_file(const HttpRequest& request) {
  if (request.method != "GET" && request.method != "HEAD")
    throw HttpError(405, "bad-method", "the page is read with GET");
  std::string path;
  for (const std::string& segment : request.path) path += (path.empty() ? "" : "/") + segment;
  if (path.empty()) path = "index.html";
  static const std::vector<EmbeddedFile> files = page_files();
  const auto file = std::ranges::find(files, std::string_view(path), &EmbeddedFile::path);
  if (file == files.end()) throw HttpError(404, "not-found", "there is no such page", "the review starts at /");
  HttpResponse response{.type = media_type_of(path), .body = std::string(file->bytes)};
  // Their names hold a hash of their contents.
  if (path.starts_with("assets/")) response.headers["Cache-Control"] = "private, max-age=31536000, immutable";
  return response;
}

HttpResponse error_page(const HttpError& error) {
  const auto sentence = [](std::string text) {
    if (text.empty()) return text;
    text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
    return text + ".\n";
  };
  return {.status = error.status,
          .type = "text/plain; charset=utf-8",
          .body = "Limno\n\n" + sentence(error.what()) + sentence(error.hint)};
}

}  // namespace limno::server
