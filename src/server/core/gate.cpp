#include "server/core/gate.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ranges>
#include <system_error>

#include "server/routes.h"

namespace limno::server {
namespace {

std::string new_token() {
  std::array<unsigned char, 24> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) throw std::system_error(errno, std::generic_category(), "no token");
  constexpr std::string_view digits = "0123456789abcdef";
  std::string token;
  for (const unsigned char byte : bytes) token += {digits[byte / 16], digits[byte % 16]};
  return token;
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

enum class HostKind : std::uint8_t { name, loopback, every_interface, other_address };

HostKind kind_of_host(const std::string& host) {
  if (host == "localhost") return HostKind::loopback;
  if (in_addr four{}; inet_pton(AF_INET, host.c_str(), &four) == 1) {
    if (four.s_addr == INADDR_ANY) return HostKind::every_interface;
    return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET ? HostKind::loopback : HostKind::other_address;
  }
  if (in6_addr six{}; inet_pton(AF_INET6, host.c_str(), &six) == 1) {
    if (IN6_IS_ADDR_UNSPECIFIED(&six)) return HostKind::every_interface;
    return IN6_IS_ADDR_LOOPBACK(&six) ? HostKind::loopback : HostKind::other_address;
  }
  return HostKind::name;
}

std::string machine_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? in_lower_case(name.data()) : "localhost";
}

struct Authority {
  std::string name, port;
};

// Reads NAME, NAME:PORT or [ADDRESS]:PORT.
std::optional<Authority> read_authority(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const std::size_t end = text.find(bracketed ? ']' : ':');
  if (end == std::string_view::npos) return bracketed ? std::nullopt : std::optional(Authority{in_lower_case(text)});
  Authority authority{in_lower_case(bracketed ? text.substr(1, end - 1) : text.substr(0, end))};
  const std::string_view rest = text.substr(bracketed ? end + 1 : end);
  if (rest.empty()) return authority;
  if (!rest.starts_with(':') || rest.find_first_not_of("0123456789", 1) != std::string_view::npos) return std::nullopt;
  authority.port = rest.substr(1);
  return authority;
}

// Another port of this machine is the same "site" to a cookie, so its pages are told apart here.
bool comes_from_elsewhere(const HttpRequest& request) {
  if (request.headers.contains("origin")) {
    const std::string origin = in_lower_case(request.header("origin")), host = in_lower_case(request.header("host"));
    if (origin != "http://" + host && origin != "https://" + host) return true;
  }
  const std::string_view site = request.header("sec-fetch-site");
  if (site.empty() || site == "same-origin" || site == "none") return false;
  const bool link_to_page = request.method == "GET" && request.header("sec-fetch-dest") == "document" &&
                            !request.path.empty() && request.path.front() != "api";
  return !link_to_page;
}

}  // namespace

Gate::Gate(const std::string& host, int port)
    : host_(in_lower_case(host)), port_(std::to_string(port)), token_(new_token()) {}

std::string Gate::url() const {
  std::string name = kind_of_host(host_) == HostKind::every_interface ? machine_name() : host_;
  if (name.find(':') != std::string::npos) name = "[" + name + "]";
  return "http://" + name + ":" + port_ + "/?token=" + token_;
}

bool Gate::loopback() const { return kind_of_host(host_) == HostKind::loopback; }

// Another site can point its own name at this machine, but it cannot be loaded from an address.
bool Gate::is_own_name(const std::string& name) const {
  const HostKind kind = kind_of_host(name);
  if (name == host_ || kind == HostKind::loopback) return true;
  return kind_of_host(host_) == HostKind::every_interface && (kind != HostKind::name || name == machine_name());
}

// The time that it takes tells nothing of how much was right.
bool Gate::is_token(std::string_view offered) const {
  if (offered.size() != token_.size()) return false;
  volatile unsigned difference = 0;
  for (std::size_t i = 0; i < offered.size(); ++i) {
    difference = difference | static_cast<unsigned char>(offered[i] ^ token_[i]);
  }
  return difference == 0;
}

bool Gate::has_token(const HttpRequest& request, const std::string& cookie) const {
  constexpr std::string_view bearer = "bearer ";
  const std::string_view credentials = request.header("authorization");
  if (in_lower_case(credentials.substr(0, bearer.size())) == bearer) return is_token(credentials.substr(bearer.size()));
  for (const auto part : std::views::split(request.header("cookie"), ';')) {
    std::string_view pair(part.begin(), part.end());
    pair.remove_prefix(std::min(pair.find_first_not_of(' '), pair.size()));
    if (pair.starts_with(cookie) && is_token(pair.substr(cookie.size()))) return true;
  }
  return false;
}

std::optional<HttpResponse> Gate::admit(const HttpRequest& request) const {
  const std::optional<Authority> asked = read_authority(request.header("host"));
  if (request.headers.count("host") != 1 || !asked || !is_own_name(asked->name)) {
    throw HttpError(403, "other-host", "this server does not answer to that name",
                    "use the address that `limno serve` printed, or give the name to --host");
  }
  if (request.headers.count("origin") > 1 || comes_from_elsewhere(request)) {
    throw HttpError(403, "other-origin", "this server takes no requests from other sites' pages");
  }

  // Cookies know no ports. The name has the port that the browser sees, which a tunnel may have changed.
  const std::string cookie = "limno-" + (asked->port.empty() ? port_ : asked->port) + "=";
  const auto offered = request.query.find("token");
  const bool at_door = request.method == "GET" && request.path == std::vector<std::string>{""};
  if (at_door && offered != request.query.end() && is_token(offered->second)) {
    // Strict would withhold the cookie after this redirect, when the address was a link in a message.
    return HttpResponse{
        .status = 303,
        .headers = {{"Location", "/"}, {"Set-Cookie", cookie + token_ + "; Path=/; HttpOnly; SameSite=Lax"}}};
  }
  if (has_token(request, cookie)) return std::nullopt;
  throw HttpError(401, "no-token", "this needs the token of the running server",
                  "open the whole address that `limno serve` printed; it is new at each start");
}

}  // namespace limno::server
