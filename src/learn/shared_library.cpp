#include "learn/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/diagnostic.h"
#include "io/own_libraries.h"

namespace limno {

void* library_symbol(const char* library, const char* symbol) {
  void* const handle = open_library(library);
  if (void* const address = handle != nullptr ? dlsym(handle, symbol) : nullptr) return address;
  const char* const cause = dlerror();  // NOLINT(concurrency-mt-unsafe): its text belongs to the thread
  throw Error({.code = "missing-library",
               .message = fmt::format("cannot load {}: {}", library, cause != nullptr ? cause : symbol),
               .hint = "build or install Limno again"});
}

}  // namespace limno
