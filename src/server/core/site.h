#pragma once

#include "server/core/gate.h"
#include "server/core/http.h"
#include "server/core/served_workspace.h"

namespace limno::server {

// Passes each request through the gate, and then to its route or to the page. Both must outlive the result.
HttpSetting site_of(const Gate& gate, ServedWorkspace& served);

}  // namespace limno::server
