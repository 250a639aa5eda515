#include <cstdlib>

// The carried libstdc++ asks this where the time zones are. Its own answer is a folder of the build's environment.
// Where the system has none, it falls back on the copy that is compiled into it.
namespace __gnu_cxx {

__attribute__((visibility("default"))) const char* zoneinfo_dir_override() {
  const char* const chosen = std::getenv("TZDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/usr/share/zoneinfo";
}

}  // namespace __gnu_cxx
