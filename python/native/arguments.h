#pragma once

#include "job.h"
#include "limno/discover.h"

namespace limno::python {

// Fills a struct of options from the dict, in which None leaves an option as it is.
class Arguments {
 public:
  explicit Arguments(nb::dict values) : values_(std::move(values)) {}

  template <typename Target>
  Arguments& operator()(const char* name, Target& target) {
    name_ = name;
    if (const nb::object value = values_[name]; !value.is_none()) read(value, target);
    return *this;
  }

 private:
  [[noreturn]] void refuse(PyObject* kind, const char* wanted, nb::handle value) const {
    const nb::object shown = nb::module_::import_("reprlib").attr("repr")(value);
    PyErr_Format(kind, "%s takes %s, not %U", name_, wanted, shown.ptr());
    throw nb::python_error();
  }

  static bool is_path(nb::handle value) {
    return nb::isinstance<nb::str>(value) || nb::isinstance<nb::bytes>(value) || nb::hasattr(value, "__fspath__");
  }

  // An empty string would pass for an option that was left out, and a NUL would cut a path short.
  std::string bytes_of(nb::handle value, const char* wanted) const {
    if (!is_path(value)) refuse(PyExc_TypeError, wanted, value);
    const auto bytes = nb::cast<nb::bytes>(nb::module_::import_("os").attr("fsencode")(value));
    if (bytes.size() == 0 || view_of(bytes).find('\0') != std::string_view::npos)
      refuse(PyExc_ValueError, wanted, value);
    return std::string(view_of(bytes));
  }

  void read(nb::handle value, std::string& text) const {
    if (!nb::isinstance<nb::str>(value)) refuse(PyExc_TypeError, "a string", value);
    if (!nb::try_cast(value, text) || text.empty()) refuse(PyExc_ValueError, "some text", value);
  }

  void read(nb::handle value, std::filesystem::path& path) const {
    if (!is_path(value)) refuse(PyExc_TypeError, "a path", value);
    path = bytes_of(nb::module_::import_("os.path").attr("expanduser")(value), "a path");
  }

  void read(nb::handle value, Data& data) const {
    data = {.name = nb::cast<std::string>(value[0]), .location = bytes_of(value[1], "a table or a path")};
  }

  static void read(nb::handle value, bool& flag) { flag = static_cast<bool>(nb::bool_(value)); }

  void read(nb::handle value, std::size_t& count) const {
    if (!nb::hasattr(value, "__index__")) refuse(PyExc_TypeError, "a whole number", value);
    std::uint32_t small = 0;
    if (!nb::try_cast(nb::int_(value), small)) refuse(PyExc_ValueError, "a whole number from 0 to 2**32 - 1", value);
    count = small;
  }

  void read(nb::handle value, double& number) const {
    if (!nb::try_cast(value, number)) refuse(PyExc_TypeError, "a number", value);
  }

  // The dict keeps the function alive for as long as the job.
  static void read(nb::handle value, std::function<void(const Result&)>& callback) {
    callback = [value](const Result& result) { with_gil([&] { value(Result(result)); }); };
  }

  template <typename Value>
  void read(nb::handle value, std::optional<Value>& target) const {
    read(value, target.emplace());
  }

  // One item may stand for a list of it.
  template <typename Item>
  void read(nb::handle value, std::vector<Item>& items) const {
    if (is_path(value) || !nb::hasattr(value, "__iter__")) {
      read(value, items.emplace_back());
      return;
    }
    for (const nb::handle item : value) read(item, items.emplace_back());
  }

  nb::dict values_;
  const char* name_ = "";
};

inline void fill_discover(Arguments& take, DiscoverOptions& to) {
  take("data", to.data)("output", to.output)("rules", to.rules)("top", to.top)("min_confidence", to.min_confidence);
  take("kinds", to.kinds)("time", to.seconds)("seed", to.seed)("with_", to.with);
}

}  // namespace limno::python
