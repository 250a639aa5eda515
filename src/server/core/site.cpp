#include "server/core/site.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "server/core/api.h"
#include "server/core/page.h"
#include "server/core/request.h"
#include "server/core/response.h"

namespace limno::server {
namespace {

std::map<std::string, std::string> safety_headers() {
  return {
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
       "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
      {"X-Content-Type-Options", "nosniff"},
      {"Referrer-Policy", "same-origin"},
      {"Cross-Origin-Opener-Policy", "same-origin"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"Cache-Control", "no-store"},
  };
}

std::optional<PathParameters> fit_path(std::string_view pattern, std::span<const std::string> segments) {
  PathParameters parameters;
  for (const auto part : std::views::split(pattern.substr(1), '/')) {
    if (segments.empty() || segments.front().empty()) return std::nullopt;
    const std::string_view wanted(part.begin(), part.end());
    if (wanted.starts_with('{')) {
      parameters.emplace(wanted.substr(1, wanted.size() - 2), segments.front());
    } else if (wanted != segments.front()) {
      return std::nullopt;
    }
    segments = segments.subspan(1);
  }
  return segments.empty() ? std::optional(std::move(parameters)) : std::nullopt;
}

HttpResponse as_http(Response response) {
  return {.status = response.status, .type = "application/json", .body = std::move(response.body)};
}

HttpResponse as_http(Response response, const Served& served) {
  if (response.file.empty()) return as_http(std::move(response));
  const std::filesystem::path file = served.readable(response.file);
  if (!std::filesystem::is_regular_file(file)) {
    throw HttpError(404, "not-found", "there is no file " + response.file.string());
  }
  return {.type = "application/octet-stream", .attachment = file};
}

HttpResponse call_route(const Routes& routes, ServedWorkspace& served, const HttpRequest& request) {
  const bool versioned = request.path.size() > 2 && request.path[1] == "v1";
  const auto segments = versioned ? std::span(request.path).subspan(2) : std::span<const std::string>();
  std::string methods;
  for (const Route& route : routes.all) {
    std::optional<PathParameters> parameters = fit_path(route.path, segments);
    if (!parameters) continue;
    if (route.method == request.method) {
      const RoutedRequest routed(request, route, *std::move(parameters), served, served.upload_limit());
      return as_http(route.handler(served, routed), served);
    }
    methods += (methods.empty() ? "" : ", ") + route.method;
  }
  if (methods.empty()) throw HttpError(404, "not-found", "there is no such route", "see /api/v1/openapi.json");
  HttpResponse response = as_http(error_response({405, "bad-method", "this route takes " + methods}));
  response.headers["Allow"] = methods;
  return response;
}

HttpResponse answer_request(const Gate& gate, const Routes& routes, ServedWorkspace& served,
                            const HttpRequest& request) {
  const bool for_api = !request.path.empty() && request.path.front() == "api";
  try {
    if (std::optional<HttpResponse> welcome = gate.admit(request)) return *std::move(welcome);
    return for_api ? call_route(routes, served, request) : page_file(request);
  } catch (const std::exception&) {
    const HttpError error = caught_error();
    HttpResponse response = for_api ? as_http(error_response(error)) : error_page(error);
    if (error.status == 401) response.headers["WWW-Authenticate"] = "Bearer";
    return response;
  }
}

HttpResponse refuse_request(int status) {
  if (status == 413 || status == 414) return as_http(error_response({status, "too-large", "the request is too large"}));
  if (status >= 500) return as_http(error_response({status, "internal", "the answer could not be read or sent"}));
  return as_http(error_response({status, "bad-request", "the request is not well-formed HTTP"}));
}

}  // namespace

HttpSetting site_of(const Gate& gate, ServedWorkspace& served) {
  Routes routes = api_routes(served);
  std::ranges::stable_sort(routes.all, {}, [](const Route& route) { return std::ranges::count(route.path, '{'); });
  return {
      .headers = safety_headers(),
      // Each request meets a limit of its own first, which has a better message.
      .largest_body = served.upload_limit() + json_limit,
      .answer = [&gate, &served,
                 routes](const HttpRequest& request) { return answer_request(gate, routes, served, request); },
      .refuse = refuse_request,
  };
}

}  // namespace limno::server
