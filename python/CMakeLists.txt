# Builds the package `limno` in this folder's build folder: the module _core, and links to the Python sources.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
if(NOT nanobind_ROOT)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind 2 CONFIG REQUIRED)

# native/NAME.cpp defines add_NAME, and add_all calls each.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM part)
  if(NOT part STREQUAL "module")
    string(APPEND calls "  void add_${part}(nanobind::module_&);\n  add_${part}(module);\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT add_all.cpp @ONLY CONTENT [=[
#include <nanobind/nanobind.h>

namespace limno::python {

void add_all(nanobind::module_& module) {
@calls@}

}  // namespace limno::python
]=])

# From Python 3.12 on, one module serves every version.
set(package ${CMAKE_CURRENT_BINARY_DIR}/limno)
nanobind_add_module(limno_python STABLE_ABI NB_DOMAIN limno NB_SUPPRESS_WARNINGS ${sources}
                    ${CMAKE_CURRENT_BINARY_DIR}/add_all.cpp)
target_link_libraries(limno_python PRIVATE limno_shared)
set_target_properties(limno_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
get_target_property(libraries limno_python LINK_LIBRARIES)
list(FILTER libraries INCLUDE REGEX "^nanobind")
target_compile_options(${libraries} PRIVATE -w)

# Older versions need a module each, which only a wheel asks for. packaging/wheel_file.py fetches their headers.
foreach(minor 10 11)
  set(older limno_python3.${minor})
  add_library(${older} MODULE EXCLUDE_FROM_ALL ${sources} ${CMAKE_CURRENT_BINARY_DIR}/add_all.cpp
              ${NB_DIR}/src/nb_combined.cpp)
  set_target_properties(${older} PROPERTIES
    PREFIX "" OUTPUT_NAME _core.cpython-3${minor}-${CMAKE_SYSTEM_PROCESSOR}-linux-gnu
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/3.${minor} EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${older} SYSTEM PRIVATE
    ${LIMNO_CACHE}/python-headers/3.${minor} ${NB_DIR}/include ${NB_DIR}/ext/robin_map/include)
  target_compile_definitions(${older} PRIVATE NB_DOMAIN=limno NB_COMPACT_ASSERTIONS)
  target_compile_options(${older} PRIVATE -Os -fno-strict-aliasing -ffunction-sections -fdata-sections)
  target_link_options(${older} PRIVATE LINKER:--gc-sections)
  target_link_libraries(${older} PRIVATE limno_shared)
endforeach()
# Templates that a module exported could be bound to another libstdc++ in the process.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };\n")
foreach(module limno_python limno_python3.10 limno_python3.11)
  target_link_options(${module} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endforeach()
set_source_files_properties(${NB_DIR}/src/nb_combined.cpp PROPERTIES COMPILE_OPTIONS -w)

file(MAKE_DIRECTORY ${package})
file(GLOB links ${package}/*)
foreach(link IN LISTS links)
  if(IS_SYMLINK ${link} AND NOT EXISTS ${link})
    file(REMOVE ${link})
  endif()
endforeach()
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/limno limno/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/limno/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
# Where the package looks for the program.
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/limno ${package}/bin/limno SYMBOLIC)
