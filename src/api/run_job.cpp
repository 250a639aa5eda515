#include "api/run_job.h"

#include <fmt/format.h>

#include <filesystem>
#include <mutex>

#include "base/confinement.h"
#include "base/memory_budget.h"
#include "base/text.h"
#include "limno/lent.h"
#include "table/parse_value.h"

namespace limno {
namespace {

Value read_now(const std::string& text) {
  if (text.empty()) return current_time();
  if (auto timestamp = parse_value(text, Kind::timestamp)) return *std::move(timestamp);
  throw Error({.code = "bad-option",
               .message = fmt::format("--now takes a timestamp, not '{}'", text),
               .hint = "write it as 2025-01-31 or 2025-01-31T09:00:00Z"});
}

Context context_for(const JobOptions& options) {
  constexpr unsigned most_threads = 4096;
  if (options.threads > most_threads) {
    throw Error({.code = "bad-option",
                 .message = fmt::format("a job takes at most {} threads, not {}", most_threads, options.threads),
                 .hint = "give 0 for one on each core"});
  }
  Context context{.cancel = options.cancel, .loans = options.lent != nullptr ? &options.lent->loans() : nullptr};
  if (options.threads > 0) context.threads = options.threads;
  if (!options.on_progress) return context;
  context.on_progress = [&options, mutex = std::make_shared<std::mutex>()](std::string_view step, std::uint64_t done,
                                                                           std::uint64_t total) {
    // Workers never wait for a progress bar: the next word of progress will do as well.
    const std::unique_lock lock(*mutex, std::try_to_lock);
    if (lock) options.on_progress({printable(step), done, total});
  };
  return context;
}

}  // namespace

Value current_time() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return Value::exact({Kind::timestamp}, std::chrono::floor<std::chrono::seconds>(since_1970).count());
}

std::optional<Diagnostic> attempt(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    return error.diagnostic();
  } catch (const std::bad_alloc&) {
    return out_of_memory().diagnostic();
  } catch (const std::filesystem::filesystem_error& error) {
    return Diagnostic{.code = "file-system", .message = error.path1().string() + ": " + error.code().message()};
  } catch (const std::exception& error) {
    return Diagnostic{.code = "internal", .message = error.what(), .hint = "this is a bug in Limno; please report it"};
  }
}

Result run_job(const JobOptions& options, std::shared_ptr<Report> report, const std::function<void(const Job&)>& work) {
  try {
    const auto error = attempt([&] {
      const MemoryBudget budget(options.memory);
      std::optional<Confinement> confinement;
      if (!options.confine_to.empty()) confinement.emplace(options.confine_to);
      const ConfinedThread confined(confinement ? &*confinement : nullptr);
      const Job job{context_for(options), read_now(options.now)};
      job.context.check_cancelled();
      work(job);
    });
    if (error) report->add_error(*error);
  } catch (const Cancelled&) {
    report->cancelled = true;
  }
  return Result(std::move(report));
}

}  // namespace limno
