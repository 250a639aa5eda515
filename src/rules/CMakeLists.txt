find_package(re2 REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(yaml-cpp REQUIRED GLOBAL)
limno_layer(rules MERGED FOLDERS parser binder edit sql import import/shacl sparql USES limno_match re2::re2 nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp)
