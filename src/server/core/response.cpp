#include "server/core/response.h"

#include <map>
#include <nlohmann/json.hpp>

namespace limno::server {
namespace {

int status_of_error(const std::string& code) {
  static const std::map<std::string, int> statuses = {
      {"outside-folders", 403},  {"unknown-statement", 404}, {"changed-since", 409},
      {"workspace-locked", 409}, {"internal", 500},
  };
  if (code.starts_with("stale")) return 409;
  const auto found = statuses.find(code);
  return found == statuses.end() ? 422 : found->second;
}

}  // namespace

Response::Response(const Result& result) {
  if (result.outcome() == Outcome::cancelled) {
    *this = error_response(stopped_error());
    return;
  }
  body = result.json();
  if (result.outcome() != Outcome::error) return;
  status = status_of_error(first_error_code(result));
}

std::string first_error_code(const Result& result) {
  return Json::parse(result.json()).value(Json::json_pointer("/errors/0/code"), "");
}

std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Response json_response(const Json& object, int status) {
  Json whole = {{"version", 1}};
  if (!object.is_null()) whole.update(object);
  Response response;
  response.status = status;
  response.body = json_text(whole);
  return response;
}

Response download(const std::filesystem::path& file) {
  Response response;
  response.file = file;
  return response;
}

Response error_response(const HttpError& error) {
  Json entry = {{"code", error.code}, {"message", error.what()}, {"hint", nullptr}};
  if (!error.hint.empty()) entry["hint"] = error.hint;
  return json_response({{"errors", Json::array({entry})}}, error.status);
}

HttpError caught_error() {
  try {
    throw;
  } catch (const HttpError& error) {
    return error;
  } catch (const std::filesystem::filesystem_error& error) {
    return {422, "file-system", error.path1().string() + ": " + error.code().message()};
  } catch (const std::bad_alloc&) {
    return {503, "out-of-memory", "the server is out of memory", "try again when fewer jobs are running"};
  } catch (const std::exception& error) {
    return {500, "internal", error.what(), "this is a bug in Limno; please report it"};
  }
}

HttpError stopped_error() { return {503, "cancelled", "the work was stopped before it was done"}; }

}  // namespace limno::server
