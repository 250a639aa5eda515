#include "io/columnar/arrow_module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <new>

#include "base/context.h"
#include "base/diagnostic.h"
#include "base/text.h"
#include "io/own_libraries.h"

namespace limno {
namespace {

const ArrowModule& load_module() {
  std::string cause = "limno_arrow.so is neither beside Limno's library nor in the folder `limno` there";
  if (const auto path = own_library("limno_arrow.so")) {
    // Lazy, since few of the many thousand functions in these libraries are ever called.
    void* const library = dlopen(path->c_str(), RTLD_LAZY | RTLD_LOCAL);
    const void* const table = library != nullptr ? dlsym(library, "limno_arrow_module") : nullptr;
    if (table != nullptr) return *static_cast<const ArrowModule*>(table);
    cause = dlerror();  // NOLINT(concurrency-mt-unsafe): its text belongs to the thread
  }
  throw Error({.code = "no-arrow-module",
               .message = "cannot load the module for Parquet, Arrow and object stores: " + cause,
               .hint = "build or install Limno again"});
}

}  // namespace

const ArrowModule& arrow_module() {
  static const ArrowModule& loaded = load_module();
  return loaded;
}

void call_arrow(std::string_view code, std::string_view what, std::string_view hint,
                const std::function<void()>& step) {
  try {
    step();
  } catch (const Error&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& failure) {
    const std::string_view cause = failure.what();
    throw Error({.code = std::string(code),
                 .message = fmt::format("{}: {}", what, trimmed(cause.substr(0, cause.find('\n')))),
                 .hint = std::string(hint)});
  }
}

}  // namespace limno
