# Only the header: its CMake package would also link TLS and compression.
find_path(HTTPLIB_HEADERS httplib.h REQUIRED)
find_package(Threads REQUIRED)
limno_layer(server MERGED FOLDERS core USES limno_shared fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# The time goes in the library, and JSON and HTTP are slow to compile.
target_compile_options(limno_server PRIVATE -O1)
target_include_directories(limno_server SYSTEM PRIVATE ${HTTPLIB_HEADERS})

# AREA_routes.cpp defines add_AREA_routes, and all_routes calls each.
file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_routes.cpp)
foreach(area IN LISTS areas)
  cmake_path(GET area STEM area)
  string(APPEND calls "  void add_${area}(Routes&);\n  add_${area}(routes);\n")
endforeach()
file(CONFIGURE OUTPUT all_routes.cpp @ONLY CONTENT [=[
#include "server/core/embedded.h"

namespace limno::server {

void add_all_routes(Routes& routes) {
@calls@}

}  // namespace limno::server
]=])

# Compiles the files under `folder` in, as the function `name` of core/embedded.h.
function(limno_embed name folder)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${name}.cpp
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DFOLDER=${folder} -P ${script}
    DEPENDS ${script} ${ARGN}
    VERBATIM)
  list(APPEND generated ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  return(PROPAGATE generated)
endfunction()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/all_routes.cpp)
file(GLOB parts CONFIGURE_DEPENDS openapi/*.json)
limno_embed(description_parts ${CMAKE_CURRENT_SOURCE_DIR}/openapi ${parts})
if(TARGET limno_web)
  limno_embed(page_files ${LIMNO_WEB_DIST} limno_web ${LIMNO_WEB_STAMP})
else()
  limno_embed(page_files ${CMAKE_CURRENT_BINARY_DIR}/no_page)
endif()
target_sources(limno_server PRIVATE ${generated})
