limno_layer(engine MERGED USES limno_rules FOLDERS delta delta/index delta/walk delta/views derive expression terms join kernels plan similarity)
# Its plain loops are written for the vectoriser.
set_source_files_properties(expression/simd.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_source_files_properties(join/count_pairs.cpp kernels/pair_kernel.cpp join/row_counts.cpp row_union.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
