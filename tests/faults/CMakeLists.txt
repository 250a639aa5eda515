# Loaded with LD_PRELOAD, before any sanitizer's runtime, and so built without one.
add_library(file_faults MODULE file_faults.cpp)
target_compile_options(file_faults PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(file_faults PRIVATE -fno-sanitize=all)
target_link_libraries(file_faults PRIVATE ${CMAKE_DL_LIBS})
