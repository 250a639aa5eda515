find_package(simdjson REQUIRED GLOBAL)
limno_layer(api USES limno_report limno_workspace limno_repair simdjson::simdjson)
set_source_files_properties(job.cpp PROPERTIES COMPILE_DEFINITIONS LIMNO_VERSION="${PROJECT_VERSION}")
