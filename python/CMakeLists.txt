# Builds the package `limno` in this folder's build folder: the module _core, and links to the Python sources.
# To build the module for another interpreter, against a library that is already built:
#   cmake -S python -B FOLDER -DLIMNO_LIBRARY=build/release/liblimno.so -DPython_EXECUTABLE=… -Dnanobind_ROOT=…
cmake_minimum_required(VERSION 3.29)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(LimnoPython LANGUAGES CXX)
  set(LIMNO_LIBRARY "" CACHE FILEPATH "The liblimno.so to link")
  add_library(limno_shared SHARED IMPORTED)
  set_target_properties(limno_shared PROPERTIES IMPORTED_LOCATION ${LIMNO_LIBRARY})
  target_include_directories(limno_shared INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/../include)
  target_compile_features(limno_shared INTERFACE cxx_std_20)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
endif()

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
if(TARGET limno)
  file(MAKE_DIRECTORY ${package}/bin)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/limno ${package}/bin/limno SYMBOLIC)
endif()
