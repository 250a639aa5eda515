// The `limno` command of a wheel. Installers put it in `bin` and the package elsewhere, so it finds the package and
// becomes the program there. No Python starts.

#include <glob.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using Path = char[PATH_MAX];

// From `bin` to the folder of packages: of an environment or a user, of Debian's own Python, and of `pip --target`.
constexpr const char* package_folders[] = {"../lib/python3.*/*-packages", "../lib64/python3.*/site-packages",
                                           "../lib/python3/dist-packages", ".."};

template <typename... Values>
bool fill(Path& path, const char* format, Values... values) {
  return std::snprintf(path, sizeof path, format, values...) < PATH_MAX;
}

void drop_last_name(char* path) {
  if (char* const slash = std::strrchr(path, '/')) *slash = '\0';
}

// `serve --spark` needs the interpreter that owns `packages`: the one in `bin`, or else the PATH's of that version.
void name_python(const char* bin, const char* packages) {
  const char* const folder = std::strstr(packages + std::strlen(bin), "python3");
  if (folder == nullptr) return;
  Path name, beside;
  if (!fill(name, "%s", folder)) return;
  drop_last_name(name);
  const bool is_beside = fill(beside, "%s/%s", bin, name) && access(beside, X_OK) == 0;
  setenv("LIMNO_PYTHON", is_beside ? beside : name, /*replace=*/0);
}

// Returns only if the package of this version is not in `folders`, or cannot be run.
void run_from(const char* bin, const char* folders, char** words) {
  char pattern[3 * PATH_MAX];
  char* end = pattern;
  for (const char* c = bin; *c != '\0'; *end++ = *c++) {
    if (std::strchr("\\*?[", *c) != nullptr) *end++ = '\\';
  }
  std::snprintf(end, PATH_MAX, "/%s/limno-" LIMNO_VERSION ".dist-info", folders);
  glob_t found{};
  if (glob(pattern, 0, nullptr, &found) == 0) {
    char* const packages = found.gl_pathv[0];
    drop_last_name(packages);
    if (Path program; fill(program, "%s/limno/bin/limno", packages)) {
      name_python(bin, packages);
      execv(program, words);
      std::perror(program);
    }
  }
  globfree(&found);
}

}  // namespace

int main(int /*count*/, char** words) {
  if (Path bin; realpath("/proc/self/exe", bin) != nullptr) {
    drop_last_name(bin);
    for (const char* folders : package_folders) run_from(bin, folders, words);
  }
  std::fputs("error[missing-package]: this command cannot run the Python package limno " LIMNO_VERSION
             " that it came with\n"
             "  hint: link to the command rather than copy it, or install Limno again, or run `python -m limno`\n",
             stderr);
  return 2;
}
