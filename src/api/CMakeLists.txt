find_package(simdjson REQUIRED GLOBAL)
limno_layer(api MERGED USES limno_report limno_workspace limno_repair limno_cluster simdjson::simdjson FOLDERS cluster)
set_source_files_properties(job.cpp PROPERTIES COMPILE_DEFINITIONS LIMNO_VERSION="${PROJECT_VERSION}")

# The library that users link, and the program too. Only what include/limno marks is exported.
add_library(limno_shared SHARED $<TARGET_OBJECTS:limno_api>)
add_library(Limno::limno ALIAS limno_shared)
set_target_properties(limno_shared PROPERTIES OUTPUT_NAME limno EXPORT_NAME limno)
target_include_directories(limno_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(limno_shared PUBLIC cxx_std_20)
target_link_libraries(limno_shared PRIVATE limno_api)
