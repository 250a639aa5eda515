#include "workspace/records.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/diagnostic.h"

namespace limno {
namespace {

std::filesystem::path records_folder() {
  return std::filesystem::path(testing::TempDir()) / ("limno-records-" + std::to_string(getpid()));
}

std::string error_on_loading(const Store& store) {
  try {
    load_derived_names(store);
  } catch (const Error& error) {
    return error.diagnostic().code;
  }
  return "none";
}

// Nothing is committed, so the stores leave no folder.
TEST(Records, KeepTextsAndListsOfEverySize) {
  Store store(records_folder(), Store::Access::create, {});
  for (const std::size_t size : {0U, 23U, 24U, 255U, 256U, 70'000U}) {
    const DerivedNames names{{std::string(size, 'x')}, std::vector<std::string>(size, "c")};
    save_derived_names(store, names);
    const DerivedNames loaded = load_derived_names(store);
    EXPECT_TRUE(loaded.views == names.views && loaded.counts == names.counts) << size;
  }
}

TEST(Records, RefuseEndlessNesting) {
  Store store(records_folder(), Store::Access::create, {});
  // A list and a map of one item; then a list, a map, a text and bytes of open length; and a tag.
  for (const char* const opening : {"\x81", "\xA1\x61k", "\x9F", "\xBF\x61k", "\x7F", "\x5F", "\xC6"}) {
    std::string bytes;
    for (int level = 0; level < 300'000; ++level) bytes += opening;
    store.put_record("derived", bytes + '\x01');
    EXPECT_EQ(error_on_loading(store), "damaged-workspace") << testing::PrintToString(opening);
  }
}

}  // namespace
}  // namespace limno
