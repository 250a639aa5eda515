#include "io/columnar/arrow_module.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <future>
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

// Arrow's allocator takes the thread that loads it for the process's first, and crashes in a later thread that gets the
// same id. The id is an address in the stack, so this thread never ends, and not even a fork hands its stack on.
const ArrowModule& load_on_lasting_thread() {
  if (gettid() == getpid()) return load_module();
  using Task = std::packaged_task<const ArrowModule&()>;
  const auto run = [](void* given) -> void* {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    Task task = std::move(*static_cast<Task*>(given));
    task();
    for (;;) pause();
  };
  constexpr std::size_t stack_bytes = std::size_t{4} << 20U;
  auto stack = std::make_unique_for_overwrite<char[]>(stack_bytes);
  Task task(load_module);
  auto loaded = task.get_future();
  pthread_attr_t settings;
  pthread_attr_init(&settings);
  pthread_attr_setstack(&settings, stack.get(), stack_bytes);
  pthread_attr_setdetachstate(&settings, PTHREAD_CREATE_DETACHED);
  pthread_t thread{};
  const int failure = pthread_create(&thread, &settings, run, &task);
  pthread_attr_destroy(&settings);
  if (failure != 0) throw std::bad_alloc();
  std::ignore = stack.release();
  return loaded.get();
}

}  // namespace

const ArrowModule& arrow_module() {
  static const ArrowModule& loaded = load_on_lasting_thread();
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
