# Builds the review page, which src/server embeds in the program.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
set(dist ${CMAKE_CURRENT_BINARY_DIR}/dist)
set(stamp ${CMAKE_CURRENT_BINARY_DIR}/built)

add_custom_command(
  OUTPUT ${stamp}
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/web build ${dist}
  COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
  DEPENDS ${sources} index.html package.json tsconfig.json vite.config.js ${PROJECT_SOURCE_DIR}/scripts/web
  COMMENT "Building the review page"
  VERBATIM)
add_custom_target(limno_web DEPENDS ${stamp})

set(LIMNO_WEB_DIST ${dist} PARENT_SCOPE)
set(LIMNO_WEB_STAMP ${stamp} PARENT_SCOPE)
