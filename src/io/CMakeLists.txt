find_package(simdjson REQUIRED GLOBAL)
find_package(pugixml REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
find_package(BZip2 REQUIRED GLOBAL)
find_package(EXPAT REQUIRED GLOBAL)
find_package(re2 REQUIRED GLOBAL)
find_package(Iconv REQUIRED GLOBAL)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

limno_layer(io MERGED
  USES limno_table simdjson::simdjson pugixml::pugixml ZLIB::ZLIB Iconv::Iconv ${ZIP_LIBRARY} ${ZSTD_LIBRARY}
    BZip2::BZip2 EXPAT::EXPAT re2::re2 ${CMAKE_DL_LIBS}
  FOLDERS columnar csv json mapping postgres rdf rewrite write xlsx xml)
# At -O2, GCC leaves loops of unknown length scalar.
set(vectorise $<$<CONFIG:Release>:-O3>)
set_source_files_properties(columnar/column_filler.cpp csv/tokenizer.cpp PROPERTIES COMPILE_OPTIONS ${vectorise})

add_subdirectory(arrow)
add_dependencies(limno_io limno_arrow)
