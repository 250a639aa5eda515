#include "io/postgres/connection.h"

#include <dlfcn.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>

#include "base/text.h"
#include "io/own_libraries.h"

namespace limno {
namespace {

void* libpq_symbol(const char* name) {
  static void* const library = open_library("libpq.so.5");
  void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) throw PostgresFailure("cannot load libpq.so.5", "install libpq 17 or later");
  return symbol;
}

// A function of libpq, looked up on first use.
#define LIMNO_PQ(name)                                                                  \
  ([] {                                                                                 \
    static const auto found = reinterpret_cast<decltype(&(name))>(libpq_symbol(#name)); \
    return found;                                                                       \
  }())

constexpr std::string_view url_hint =
    "write postgresql://user:password@host:port/database, with @ / ? # and % in the password percent-encoded";

std::string first_line(const char* text) {
  const std::string_view all = text != nullptr ? text : "";
  return std::string(trimmed(all.substr(0, all.find('\n'))));
}

// With a bare @, / or ? in it, libpq takes part of a password for the host or the database, and would quote it.
bool password_may_spill(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  const std::string_view login = url.substr(0, url.rfind('@'));
  return login.size() < url.size() && login.find(':') != std::string_view::npos &&
         login.find_first_of("@/?") != std::string_view::npos;
}

using Options = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

std::chrono::seconds connect_timeout(PGconn* connection) {
  int seconds = 30;
  const Options options(LIMNO_PQ(PQconninfo)(connection), LIMNO_PQ(PQconninfoFree));
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->val == nullptr || std::string_view(option->keyword) != "connect_timeout") continue;
    const std::string_view text = option->val;
    std::from_chars(text.data(), text.data() + text.size(), seconds);
  }
  return std::chrono::seconds(seconds > 0 ? seconds : INT32_MAX);
}

}  // namespace

int PostgresRows::rows() const { return LIMNO_PQ(PQntuples)(result_); }
int PostgresRows::columns() const { return LIMNO_PQ(PQnfields)(result_); }
std::string PostgresRows::name(int column) const { return LIMNO_PQ(PQfname)(result_, column); }
unsigned PostgresRows::type_id(int column) const { return LIMNO_PQ(PQftype)(result_, column); }

std::optional<std::string_view> PostgresRows::cell(int row, int column) const {
  const std::string_view text = LIMNO_PQ(PQgetvalue)(result_, row, column);
  if (text.empty() && LIMNO_PQ(PQgetisnull)(result_, row, column) != 0) return std::nullopt;
  return text;
}

PostgresConnection::PostgresConnection(const std::string& url, const Context& context)
    : connection_(nullptr, LIMNO_PQ(PQfinish)) {
  // libpq's own complaint would quote the URL.
  if (!Options(LIMNO_PQ(PQconninfoParse)(url.c_str(), nullptr), LIMNO_PQ(PQconninfoFree))) {
    throw PostgresFailure("its URL is not valid", std::string(url_hint));
  }
  const std::array<const char*, 4> keys = {"dbname", "client_encoding", "fallback_application_name", nullptr};
  const std::array<const char*, 4> values = {url.c_str(), "UTF8", "limno", nullptr};
  connection_.reset(LIMNO_PQ(PQconnectStartParams)(keys.data(), values.data(), 1));
  if (!connection_) throw std::bad_alloc();
  LIMNO_PQ(PQsetNoticeProcessor)(connection_.get(), [](void*, const char*) {}, nullptr);
  try {
    finish_connecting(context);
  } catch (const PostgresFailure&) {
    if (password_may_spill(url)) throw PostgresFailure("the connection failed", std::string(url_hint));
    throw;
  }
}

void PostgresConnection::finish_connecting(const Context& context) {
  const std::string hint = "check that the server runs, and the URL's host, port, database, user and password";
  const auto deadline = std::chrono::steady_clock::now() + connect_timeout(connection_.get());
  auto state = LIMNO_PQ(PQstatus)(connection_.get()) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  while (state != PGRES_POLLING_OK) {
    if (state == PGRES_POLLING_FAILED)
      throw PostgresFailure(first_line(LIMNO_PQ(PQerrorMessage)(connection_.get())), hint);
    if (std::chrono::steady_clock::now() > deadline) throw PostgresFailure("the server does not answer", hint);
    if (await(state == PGRES_POLLING_READING ? POLLIN : POLLOUT, context))
      state = LIMNO_PQ(PQconnectPoll)(connection_.get());
  }
}

bool PostgresConnection::await(short events, const Context& context) const {
  context.check_cancelled();
  pollfd socket{.fd = LIMNO_PQ(PQsocket)(connection_.get()), .events = events};
  return poll(&socket, 1, /*timeout=*/50) > 0;
}

void PostgresConnection::query(const std::string& sql, const Context& context,
                               const std::function<void(const PostgresRows&)>& take) {
  // This way of sending admits one statement only, so a user's query cannot end the read-only transaction.
  if (LIMNO_PQ(PQsendQueryParams)(connection_.get(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) == 0) {
    throw PostgresFailure("the connection was lost", "run the job again");
  }
  LIMNO_PQ(PQsetChunkedRowsMode)(connection_.get(), 1024);
  try {
    receive(context, take);
  } catch (const PostgresFailure&) {
    throw;
  } catch (...) {
    abandon();
    throw;
  }
}

void PostgresConnection::receive(const Context& context, const std::function<void(const PostgresRows&)>& take) {
  std::optional<PostgresFailure> failure;
  while (true) {
    context.check_cancelled();
    while (LIMNO_PQ(PQisBusy)(connection_.get()) != 0) {
      if (await(POLLIN, context) && LIMNO_PQ(PQconsumeInput)(connection_.get()) == 0) break;
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(LIMNO_PQ(PQgetResult)(connection_.get()),
                                                                LIMNO_PQ(PQclear));
    if (!result) break;
    if (LIMNO_PQ(PQresultStatus)(result.get()) != PGRES_FATAL_ERROR) {
      if (take) take(PostgresRows(result.get()));
    } else if (!failure) {
      const char* const message = LIMNO_PQ(PQresultErrorField)(result.get(), PG_DIAG_MESSAGE_PRIMARY);
      failure.emplace(message != nullptr ? first_line(message) : "the connection was lost",
                      first_line(LIMNO_PQ(PQresultErrorField)(result.get(), PG_DIAG_MESSAGE_HINT)));
    }
  }
  if (failure) throw PostgresFailure(*failure);
}

// Closing alone would leave the server at work until it next had a row to send.
void PostgresConnection::abandon() noexcept {
  PGcancelConn* const cancel = LIMNO_PQ(PQcancelCreate)(connection_.get());
  auto state = LIMNO_PQ(PQcancelStart)(cancel) != 0 ? PGRES_POLLING_WRITING : PGRES_POLLING_FAILED;
  while (state == PGRES_POLLING_READING || state == PGRES_POLLING_WRITING) {
    pollfd socket{.fd = LIMNO_PQ(PQcancelSocket)(cancel),
                  .events = static_cast<short>(state == PGRES_POLLING_READING ? POLLIN : POLLOUT)};
    if (poll(&socket, 1, /*timeout=*/250) <= 0) break;
    state = LIMNO_PQ(PQcancelPoll)(cancel);
  }
  LIMNO_PQ(PQcancelFinish)(cancel);
  connection_.reset();
}

}  // namespace limno
