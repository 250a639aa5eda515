#pragma once

#include <string>

#include "server/routes.h"

namespace limno::server {

// Bytes that are not UTF-8, as in some file names, become U+FFFD.
std::string json_text(const Json& json);

// Empty if it has none.
std::string first_error_code(const Result& result);

Response error_response(const HttpError& error);

// For a `catch` block: what was thrown, as an HttpError.
HttpError caught_error();

HttpError stopped_error();

}  // namespace limno::server
