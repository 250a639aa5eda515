#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "limno/result.h"

namespace limno {

struct ImportFilesOptions {
  std::vector<std::filesystem::path> files;  // ODCS, Frictionless, SHACL or HoloClean files, or ChaseBench folders
  std::filesystem::path output;              // the rules file to write
  std::string table;                         // the source that HoloClean constraints or SHACL shapes are about
  JobOptions job;
};

// Translates other tools' rules, and lists each clause that it could not carry over.
LIMNO_API Result import_files(const ImportFilesOptions& options);

}  // namespace limno
