limno_layer(report MERGED USES limno_engine limno_discover limno_entities limno_exchange limno_lake limno_profile limno_repair)
set_source_files_properties(markup.cpp PROPERTIES COMPILE_DEFINITIONS LIMNO_VERSION="${PROJECT_VERSION}")
