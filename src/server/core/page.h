#pragma once

#include "server/core/http.h"
#include "server/routes.h"

namespace limno::server {

// The embedded file at the request's path. Throws HttpError if there is none.
HttpResponse page_file(const HttpRequest& request);

// An error for a person whose browser asked for the page.
HttpResponse error_page(const HttpError& error);

}  // namespace limno::server
