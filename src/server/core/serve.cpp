#include "server/serve.h"

#include <nlohmann/json.hpp>
#include <system_error>

#include "server/core/folders.h"
#include "server/core/incoming_file.h"
#include "server/core/request.h"
#include "server/core/response.h"
#include "server/core/site.h"

namespace limno::server {
namespace {

constexpr int usual_port = 7431;
constexpr std::size_t highest_port = 65535, usual_upload_megabytes = 4096;

int take_port(HttpServer& http, const std::string& host, std::optional<std::size_t> wanted) {
  if (wanted > highest_port) throw HttpError(422, "bad-option", "--port takes a number from 0 to 65535");
  const int port = static_cast<int>(wanted.value_or(usual_port));
  try {
    return http.bind(host, port);
  } catch (const std::system_error& error) {
    const std::string place = "port " + std::to_string(port) + " of " + host;
    if (error.code() == std::errc::address_in_use) {
      if (!wanted) return take_port(http, host, 0);
      throw HttpError(422, "port-in-use", place + " is in use", "give another --port, or 0 for any that is free");
    }
    if (error.code() == std::errc::permission_denied) {
      throw HttpError(422, "cannot-listen", "you may not listen on " + place, "give a --port above 1023");
    }
    throw HttpError(422, "cannot-listen", "cannot listen on " + host, "--host takes a name or address of this machine");
  }
}

void run_server(const ServeOptions& options, const std::function<bool(const Listening&)>& announce) {
  // The port comes first, so that no workspace is made for a server that cannot start.
  HttpServer http;
  const Gate gate(options.host, take_port(http, options.host, options.port));
  ServedWorkspace served(prepare_folders(options), options.job,
                         options.max_upload.value_or(usual_upload_megabytes) * megabyte, options.spark);
  remove_unfinished_uploads(served.paths());
  const HttpSetting site = site_of(gate, served);
  if (!announce({gate.url(), served.paths().folders, gate.loopback()})) return;

  const auto stopped = [&] {
    if (options.job.cancel == nullptr || !*options.job.cancel) return false;
    served.jobs().cancel_all();  // requests may be waiting for a job's turn to end
    return true;
  };
  if (!http.run(site, stopped)) throw HttpError(500, "cannot-listen", "the server's socket failed", "start it again");
}

}  // namespace

std::string Listening::json() const {
  Json names = Json::array();
  for (const std::filesystem::path& folder : folders) names.push_back(folder.string());
  return json_response({{"url", url}, {"folders", std::move(names)}}).body + "\n";
}

std::optional<ServeFailure> serve(const ServeOptions& options, const std::function<bool(const Listening&)>& announce) {
  try {
    run_server(options, announce);
    return std::nullopt;
  } catch (const StartFailure& failure) {
    return ServeFailure{failure.result.messages(), failure.result.json()};
  } catch (const std::exception&) {
    const HttpError error = caught_error();
    const std::string hint = error.hint.empty() ? "" : "  hint: " + error.hint + "\n";
    return ServeFailure{"error[" + error.code + "]: " + error.what() + "\n" + hint, error_response(error).body + "\n"};
  }
}

}  // namespace limno::server
