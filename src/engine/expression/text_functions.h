#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "base/integers.h"

namespace re2 {
class RE2;
}

// What the functions of texts and of terms share.
namespace limno::expression {

// Throws if a result of so many bytes is too long.
void check_length(Int128 bytes, const SourceRange& where);

// The offset `count` code points on from `from`, or the end.
std::size_t advance(std::string_view text, std::size_t from, Int128 count);

void append_in_case(std::string& out, std::string_view text, bool upper);

// Threads that share an RE2 contend for its lock on every match, so each batch borrows a copy.
class RegexPool {
 public:
  RegexPool(std::string pattern, const SourceRange& where);

  std::shared_ptr<const re2::RE2> borrow();

 private:
  std::string pattern_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const re2::RE2>> copies_;
};

}  // namespace limno::expression
