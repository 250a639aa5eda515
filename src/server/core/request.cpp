#include "server/core/request.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "server/core/incoming_file.h"

namespace limno::server {
namespace {

constexpr std::size_t deepest_json = 64, most_json_fields = 100;

std::optional<std::uint64_t> read_whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

[[noreturn]] void refuse_value(std::string_view name, const std::string& wanted, const std::string& given) {
  throw HttpError(400, "bad-request", "`" + std::string(name) + "` takes " + wanted + ", not '" + given + "'");
}

// Gives the body's size.
std::uint64_t receive_body(const HttpRequest& http, std::uint64_t limit, const std::string& remedy,
                           const std::function<void(std::string_view)>& take) {
  if (http.header("content-type").starts_with("multipart/") || http.headers.contains("content-encoding")) {
    throw HttpError(415, "bad-request", "the body is a form, or is compressed", "send its bytes as they are");
  }
  const auto require_within = [&](std::uint64_t size) {
    if (size <= limit) return;
    throw HttpError(413, "too-large", "the limit for this is " + std::to_string(limit / megabyte) + " MB", remedy);
  };
  require_within(read_whole_number(http.header("content-length")).value_or(0));
  std::uint64_t size = 0;
  const bool whole = http.read_body([&](std::string_view piece) {
    require_within(size += piece.size());
    take(piece);
    return true;
  });
  if (!whole) throw HttpError(400, "bad-request", "the request ended before its body did", "send it again");
  return size;
}

// Copying and writing JSON recurse, and each field is looked for among those before it, so both are bounded first.
void require_modest_shape(std::string_view json) {
  std::vector<std::size_t> fields;  // of each object or list that is open
  bool quoted = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (c == '[' || c == '{') fields.push_back(0);
    if (fields.empty()) continue;
    if (fields.size() > deepest_json) throw HttpError(400, "bad-request", "the body is nested too deeply");
    if (c == ':' && ++fields.back() > most_json_fields) {
      throw HttpError(400, "bad-request", "an object in the body has too many fields");
    }
    if (c == ']' || c == '}') fields.pop_back();
  }
}

Json receive_json(const HttpRequest& http) {
  std::string text;
  receive_body(http, json_limit, "send it in parts", [&](std::string_view piece) { text += piece; });
  if (text.empty()) return Json::object();
  if (!http.header("content-type").starts_with("application/json")) {
    throw HttpError(415, "bad-request", "the body is not marked as JSON", "send Content-Type: application/json");
  }
  require_modest_shape(text);
  Json json = Json::parse(text, nullptr, false);
  if (!json.is_object()) throw HttpError(400, "bad-request", "the body is not a JSON object in UTF-8");
  return json;
}

}  // namespace

std::string Request::query(std::string_view name, std::string_view fallback) const {
  const std::vector<std::string> values = queries(name);
  if (values.size() > 1) throw HttpError(400, "bad-request", "`" + std::string(name) + "` is given more than once");
  return values.empty() ? std::string(fallback) : values.front();
}

std::string Request::required_query(std::string_view name) const {
  std::string value = query(name);
  if (value.empty()) throw HttpError(400, "bad-request", "the address lacks ?" + std::string(name) + "=…");
  return value;
}

bool Request::query_flag(std::string_view name, bool fallback) const {
  const std::string value = query(name, fallback ? "true" : "false");
  if (value != "true" && value != "false") refuse_value(name, "true or false", value);
  return value == "true";
}

std::uint64_t Request::query_count(std::string_view name, std::uint64_t fallback, std::uint64_t most) const {
  if (queries(name).empty()) return fallback;
  const std::string value = query(name);
  const std::optional<std::uint64_t> count = read_whole_number(value);
  if (!count) refuse_value(name, "a whole number", value);
  if (*count > most) refuse_value(name, "at most " + std::to_string(most), value);
  return *count;
}

std::uint64_t Request::parameter_count(std::string_view name) const {
  const std::string value = parameter(name);
  const std::optional<std::uint64_t> count = read_whole_number(value);
  if (!count) refuse_value(name, "a whole number", value);
  return *count;
}

RoutedRequest::RoutedRequest(const HttpRequest& http, const Route& route, PathParameters parameters,
                             const Served& served, std::uint64_t upload_limit)
    : http_(http),
      parameters_(std::move(parameters)),
      served_(served),
      upload_limit_(upload_limit),
      body_(std::make_shared<const Json>(route.upload ? Json::object() : receive_json(http))) {}

std::string RoutedRequest::parameter(std::string_view name) const { return parameters_.at(std::string(name)); }

std::vector<std::string> RoutedRequest::queries(std::string_view name) const {
  std::vector<std::string> values;
  for (auto [at, end] = http_.query.equal_range(name); at != end; ++at) values.push_back(at->second);
  return values;
}

std::uint64_t RoutedRequest::save_upload(const std::filesystem::path& file) const {
  IncomingFile incoming(served_.paths(), served_.readable(file));
  const std::string remedy = "put the file in a folder that the server reads, or start it with a larger --max-upload";
  const std::uint64_t size =
      receive_body(http_, upload_limit_, remedy, [&](std::string_view piece) { incoming.write(piece); });
  incoming.finish();
  return size;
}

}  // namespace limno::server
