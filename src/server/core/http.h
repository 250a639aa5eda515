#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// HTTP in plain types, so that only http.cpp compiles the library.
namespace limno::server {

struct HttpRequest {
  std::string method;
  std::vector<std::string> path;  // its segments, decoded; "/" has one, which is empty
  std::multimap<std::string, std::string, std::less<>> query;
  std::multimap<std::string, std::string, std::less<>> headers;  // by their names in lower case

  // Hands over the body in pieces, until `take` says false. False unless all of it came and was taken.
  std::function<bool(const std::function<bool(std::string_view)>& take)> read_body;
  std::function<bool()> abandoned;

  // Empty if it is absent.
  std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

struct HttpResponse {
  int status = 200;
  std::string type, body;
  std::filesystem::path attachment;  // sent in place of `body`
  std::map<std::string, std::string> headers;
};

struct HttpSetting {
  std::map<std::string, std::string> headers;  // of every response, unless it has its own
  std::uint64_t largest_body = 0;

  std::function<HttpResponse(const HttpRequest&)> answer;
  // For a request that does not get as far as `answer`, such as one that is not HTTP.
  std::function<HttpResponse(int status)> refuse;
};

class HttpServer {
 public:
  HttpServer();
  ~HttpServer();

  // Gives the port, which is any free one for 0. Throws std::system_error.
  int bind(const std::string& host, int port);

  // Answers on threads of its own until `stopped`, and then finishes the requests in hand. False if the socket failed.
  bool run(const HttpSetting& setting, const std::function<bool()>& stopped);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace limno::server
