#pragma once

#include <string_view>
#include <vector>

// The build writes these functions.
namespace limno::server {

struct EmbeddedFile {
  std::string_view path, bytes;
};

std::vector<EmbeddedFile> page_files();
std::vector<EmbeddedFile> description_parts();

struct Routes;
// Those of each AREA_routes.cpp.
void add_all_routes(Routes& routes);

}  // namespace limno::server
