#include "server/core/http.h"

#define CPPHTTPLIB_LISTEN_BACKLOG 512
#define CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND 100000
#include <httplib.h>

#include <fstream>
#include <future>
#include <system_error>

namespace limno::server {
namespace {

using namespace std::chrono_literals;

// A connection keeps its thread while it is open, and a browser opens up to six.
constexpr std::size_t ready_threads = 128, most_threads = 512;
constexpr auto idle_limit = 20s, stall_limit = 30s;
constexpr std::size_t requests_a_connection = 100'000, download_piece = 1 << 16;

// The library's own path is decoded whole, which loses the difference between / and %2F.
std::vector<std::string> segments_of(const std::string& target) {
  const std::string path = target.substr(0, target.find('?'));
  std::vector<std::string> segments;
  for (std::size_t slash = path.find('/'); slash != std::string::npos;) {
    const std::size_t start = slash + 1;
    slash = path.find('/', start);
    segments.push_back(httplib::decode_path_component(path.substr(start, slash - start)));
  }
  return segments;
}

HttpRequest request_of(const httplib::Request& in, const httplib::ContentReader* reader) {
  HttpRequest request{.method = in.method, .path = segments_of(in.target), .abandoned = in.is_connection_closed};
  request.query.insert(in.params.begin(), in.params.end());
  for (const auto& [name, value] : in.headers) {
    std::string lower = name;
    for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    request.headers.emplace(std::move(lower), value);
  }
  request.read_body = [reader](const std::function<bool(std::string_view)>& take) {
    return reader == nullptr || (*reader)([&](const char* bytes, std::size_t size) { return take({bytes, size}); });
  };
  return request;
}

std::string disposition_of(const std::string& name) {
  std::string plain, encoded;
  for (const unsigned char c : name) {
    const bool safe = c < 0x80 && (std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_');
    constexpr std::string_view digits = "0123456789ABCDEF";
    plain += safe ? static_cast<char>(c) : '_';
    encoded += safe ? std::string{static_cast<char>(c)} : std::string{'%', digits[c / 16], digits[c % 16]};
  }
  return "attachment; filename=\"" + plain + "\"; filename*=UTF-8''" + encoded;
}

// It is read and not mapped, so that a file which shrinks meanwhile ends only its own download.
void attach(const std::filesystem::path& path, const std::string& type, httplib::Response& out) {
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary | std::ios::ate);
  if (!*file) throw std::system_error(errno, std::generic_category(), path.string());
  out.set_header("Content-Disposition", disposition_of(path.filename().string()));
  const auto size = static_cast<std::size_t>(file->tellg());
  if (size == 0) {
    out.set_content("", type);
    return;
  }
  out.set_content_provider(size, type, [file](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
    std::string piece(std::min(length, download_piece), '\0');
    file->seekg(static_cast<std::streamoff>(offset));
    file->read(piece.data(), static_cast<std::streamsize>(piece.size()));
    return file->good() && sink.write(piece.data(), piece.size());
  });
}

void send_response(HttpResponse response, httplib::Response& out) {
  out.status = response.status;
  for (const auto& [name, value] : response.headers) {
    out.headers.erase(name);
    out.set_header(name, value);
  }
  if (!response.attachment.empty()) {
    attach(response.attachment, response.type, out);
  } else if (!response.type.empty()) {
    out.set_content(std::move(response.body), response.type);
  }
}

// Steers the library round what is not wanted of it.
void simplify(httplib::Request& in) {
  in.path = "/";  // no regular expression recurses over a long path
  in.ranges.clear();
  // It would take the connection's next request for the body of one that has none.
  if (!in.has_header("Content-Length") && !in.has_header("Transfer-Encoding")) in.set_header("Content-Length", "0");
}

void route_all(httplib::Server& server, const HttpSetting& setting) {
  using Handling = httplib::Server::HandlerResponse;
  server.set_pre_routing_handler([&](const httplib::Request& in, httplib::Response& out) {
    simplify(const_cast<httplib::Request&>(in));
    if (in.method == "POST" || in.method == "PUT" || in.method == "DELETE") return Handling::Unhandled;
    // Answered here, so that a body that it should not have is never held in memory.
    send_response(setting.answer(request_of(in, nullptr)), out);
    return Handling::Handled;
  });
  const auto with_body = [&](const httplib::Request& in, httplib::Response& out, const httplib::ContentReader& reader) {
    send_response(setting.answer(request_of(in, &reader)), out);
  };
  server.Post("/", with_body).Put("/", with_body).Delete("/", with_body);
  server.set_error_handler([&](const httplib::Request& /*in*/, httplib::Response& out) {
    if (!out.body.empty()) return Handling::Unhandled;
    send_response(setting.refuse(out.status), out);
    return Handling::Handled;
  });
}

}  // namespace

struct HttpServer::State {
  httplib::Server server;
};

HttpServer::HttpServer() : state_(std::make_unique<State>()) {
  httplib::Server& server = state_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(ready_threads, most_threads); };
  // The library's choice, SO_REUSEPORT, would let two servers share a port unawares.
  server.set_socket_options([](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  server.set_tcp_nodelay(true).set_keep_alive_timeout(idle_limit).set_keep_alive_max_count(requests_a_connection);
  server.set_read_timeout(stall_limit).set_write_timeout(stall_limit);
}

HttpServer::~HttpServer() = default;

int HttpServer::bind(const std::string& host, int port) {
  httplib::Server& server = state_->server;
  server.stop();  // forgets an earlier failure
  errno = 0;
  const int bound = port == 0 ? server.bind_to_any_port(host) : server.bind_to_port(host, port) ? port : -1;
  if (bound < 0) throw std::system_error(errno, std::generic_category());
  return bound;
}

bool HttpServer::run(const HttpSetting& setting, const std::function<bool()>& stopped) {
  httplib::Server& server = state_->server;
  server.set_default_headers({setting.headers.begin(), setting.headers.end()});
  server.set_payload_max_length(setting.largest_body);
  route_all(server, setting);
  std::future<bool> listener = std::async(std::launch::async, [&] { return server.listen_after_bind(); });
  bool stopping = false;
  while (listener.wait_for(50ms) != std::future_status::ready) {
    if (stopping || !server.is_running() || !stopped()) continue;
    stopping = true;
    server.stop();
  }
  return listener.get();
}

}  // namespace limno::server
