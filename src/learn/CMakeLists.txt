find_package(Eigen3 REQUIRED NO_MODULE)
# LightGBM, ONNX Runtime, libcurl and SQLite are loaded on first use (shared_library.h), and so are not linked.
limno_layer(learn MERGED USES limno_io ${CMAKE_DL_LIBS})
# It is slow to compile, and runs once for a model.
set_source_files_properties(model_settings.cpp PROPERTIES COMPILE_OPTIONS -O1)
# Only this file sees Eigen.
get_target_property(eigen_headers Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set_source_files_properties(ridge.cpp PROPERTIES COMPILE_OPTIONS "-isystem${eigen_headers}")
