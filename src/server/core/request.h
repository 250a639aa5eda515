#pragma once

#include <map>
#include <string>

#include "server/core/http.h"
#include "server/routes.h"

namespace limno::server {

constexpr std::uint64_t megabyte = 1 << 20;
constexpr std::uint64_t json_limit = 8 * megabyte;

using PathParameters = std::map<std::string, std::string, std::less<>>;

// An HTTP request as the handler of its route sees it.
class RoutedRequest final : public Request {
 public:
  // Reads the body, unless the route is an upload. All references must outlive it.
  RoutedRequest(const HttpRequest& http, const Route& route, PathParameters parameters, const Served& served,
                std::uint64_t upload_limit);

  std::string parameter(std::string_view name) const override;
  std::vector<std::string> queries(std::string_view name) const override;
  Fields body() const override { return {body_, ""}; }
  std::uint64_t save_upload(const std::filesystem::path& file) const override;
  bool abandoned() const override { return http_.abandoned(); }

 private:
  const HttpRequest& http_;
  PathParameters parameters_;
  const Served& served_;
  std::uint64_t upload_limit_;
  std::shared_ptr<const Json> body_;
};

}  // namespace limno::server
