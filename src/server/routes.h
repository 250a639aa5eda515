#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "limno/result.h"

// All that a route file needs. The build finds each AREA_routes.cpp and calls its
//
//   void add_AREA_routes(Routes& routes) { routes.get("/things/{name}", show_thing); }
//
// and merges openapi/AREA.json into the description. Handlers run on many threads at once.
namespace limno::server {

using Json = nlohmann::ordered_json;

// Thrown by a handler or a job, it is answered as {"version": 1, "errors": [{code, message, hint}]}.
struct HttpError : std::runtime_error {
  HttpError(int http_status, std::string error_code, const std::string& message, std::string remedy = {})
      : std::runtime_error(message), status(http_status), code(std::move(error_code)), hint(std::move(remedy)) {}

  int status;
  std::string code, hint;
};

struct Response {
  Response() = default;
  // The Result's JSON. An error is 422, or 403, 404 or 409 where its code says so (see core/response.cpp).
  Response(const Result& result);

  int status = 200;
  std::string body;            // JSON
  std::filesystem::path file;  // sent in place of `body`
};

// Puts "version": 1 first in the object, unless it has one.
Response json_response(const Json& object, int status = 200);

// The file as an attachment, under its own name. 403 if it is outside the folders, 404 if it is not there.
Response download(const std::filesystem::path& file);

// A JSON object from a client. A field that is missing or of the wrong type is a 400 that names it; null is missing.
class Fields {
 public:
  Fields(std::shared_ptr<const Json> object, std::string place);

  bool has(std::string_view name) const;
  std::string text(std::string_view name) const;
  std::string text(std::string_view name, std::string_view fallback) const;
  std::uint64_t count(std::string_view name) const;  // a whole number, 0 or more
  std::uint64_t count(std::string_view name, std::uint64_t fallback) const;
  double number(std::string_view name) const;
  bool flag(std::string_view name, bool fallback = false) const;
  Fields object(std::string_view name) const;
  std::vector<std::string> texts(std::string_view name) const;  // none if it is missing
  std::vector<Fields> objects(std::string_view name) const;     // none if it is missing

  const Json& json() const { return *object_; }

 private:
  std::shared_ptr<const Json> object_;
  std::string place_;  // such as "decisions[2]."
};

// It lasts only as long as the handler's call, so a job must not capture it. Fields may be captured.
class Request {
 public:
  virtual ~Request() = default;

  // What stood for {name} in the route's path, decoded.
  virtual std::string parameter(std::string_view name) const = 0;
  // Every value of ?name=…
  virtual std::vector<std::string> queries(std::string_view name) const = 0;
  // The JSON object that was sent. No body counts as {}.
  virtual Fields body() const = 0;
  // Of an upload route: streams the raw body to `file`, which appears whole or not at all, and returns its size. It
  // makes the folders, and answers 413 past the limit and 409 `file-exists` if it is there.
  virtual std::uint64_t save_upload(const std::filesystem::path& file) const = 0;
  // Whether the client has hung up. Any thread may ask.
  virtual bool abandoned() const = 0;

  std::string query(std::string_view name, std::string_view fallback = {}) const;
  std::string required_query(std::string_view name) const;
  bool query_flag(std::string_view name, bool fallback = false) const;  // true or false
  std::uint64_t query_count(std::string_view name, std::uint64_t fallback,
                            std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) const;
  std::uint64_t parameter_count(std::string_view name) const;
};

// All are absolute, with links followed.
struct Paths {
  std::filesystem::path workspace;
  std::filesystem::path rules;                 // the workspace's rules file
  std::filesystem::path uploads, made;         // both exist
  std::vector<std::filesystem::path> folders;  // what may be read
};

enum class Access : std::uint8_t {
  reads,
  writes,  // the job holds the writer's turn while it runs, so it must not take it again
};

// The workspace that is served. It outlives every handler and job.
class Served {
 public:
  // It may return a Result. The options are confined, and tied to the job's progress and cancel.
  using Work = std::function<Response(const JobOptions&)>;

  virtual ~Served() = default;

  virtual const Paths& paths() const = 0;
  // Empty without --spark.
  virtual const std::string& spark_master() const = 0;

  // For a call made within a handler: confined to the folders, and cancelled when the server stops.
  virtual JobOptions job_options() const = 0;

  // A client's path, made absolute from the rules file's folder and with links followed; 403 if that is outside the
  // folders. It need not exist.
  virtual std::filesystem::path readable(const std::filesystem::path& path) const = 0;

  // Hold it while changing the workspace. It waits for the one who has it.
  [[nodiscard]] virtual std::unique_lock<std::timed_mutex> take_turn() = 0;

  // Runs `work` in the background, and gives the 202 to answer with. The job's `result` is the body of what `work`
  // returns or throws, and it has failed if that has a status of 400 or more.
  virtual Response start_job(std::string kind, Access access, Work work) = 0;

  // The one State of this server, made at first use. It needs a lock of its own.
  template <typename State>
  State& state() {
    return *static_cast<State*>(find_state(typeid(State), [] { return std::make_shared<State>(); }));
  }

 protected:
  virtual void* find_state(std::type_index type, const std::function<std::shared_ptr<void>()>& make) = 0;
};

using Handler = std::function<Response(Served&, const Request&)>;

struct Route {
  std::string method;
  std::string path;  // as in the description: after /api/v1, with {name} for one segment
  Handler handler;
  bool upload = false;  // its body is raw bytes, for Request::save_upload
};

// Where two paths fit a request, the one with fewer parameters is taken.
struct Routes {
  void get(std::string path, Handler handler) { all.push_back({"GET", std::move(path), std::move(handler)}); }
  void post(std::string path, Handler handler) { all.push_back({"POST", std::move(path), std::move(handler)}); }
  void put(std::string path, Handler handler) { all.push_back({"PUT", std::move(path), std::move(handler)}); }
  void remove(std::string path, Handler handler) { all.push_back({"DELETE", std::move(path), std::move(handler)}); }
  void upload(std::string method, std::string path, Handler handler) {
    all.push_back({std::move(method), std::move(path), std::move(handler), true});
  }

  std::vector<Route> all;
};

}  // namespace limno::server
