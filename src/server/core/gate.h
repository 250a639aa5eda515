#pragma once

#include <optional>
#include <string>

#include "server/core/http.h"

namespace limno::server {

// Lets in only requests that carry the token, name this server and come from no other site.
class Gate {
 public:
  // `host` is what the server listens on.
  Gate(const std::string& host, int port);

  // For a browser, with the token.
  std::string url() const;
  bool loopback() const;

  // Throws HttpError for a request that may not pass. A browser that brings the token in its address is answered
  // here: it gets a cookie, and an address without the token.
  std::optional<HttpResponse> admit(const HttpRequest& request) const;

 private:
  bool is_own_name(const std::string& name) const;
  bool is_token(std::string_view offered) const;
  bool has_token(const HttpRequest& request, const std::string& cookie) const;

  std::string host_, port_, token_;
};

}  // namespace limno::server
