find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(limno ${sources})
target_link_libraries(limno PRIVATE limno_server CLI11::CLI11)
# CLI11 is slow to compile and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O1)
