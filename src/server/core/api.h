#pragma once

#include "server/core/served_workspace.h"
#include "server/routes.h"

namespace limno::server {

// The server's own routes, and those of every area. `served` must outlive them.
Routes api_routes(ServedWorkspace& served);

// OpenAPI, merged from the parts in openapi/.
Json api_description();

}  // namespace limno::server
