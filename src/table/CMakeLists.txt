find_package(hwy REQUIRED GLOBAL)
find_package(utf8proc REQUIRED GLOBAL)
limno_layer(table MERGED USES limno_base hwy::hwy hwy::hwy_contrib utf8proc::utf8proc)
# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(coded_cells.cpp segment.cpp
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
