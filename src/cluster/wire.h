#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/diagnostic.h"
#include "table/value.h"

// The bytes of tasks and records. They pass only between copies of one version of Limno, so they are no stored format.
//
// `put` and `get` take numbers, enums, strings, Type, Value, Diagnostic, and vectors, optionals and pairs of those.
// They take a struct T too, if this stands in its namespace or in this one:
//
//   void wire_fields(auto& wire, WireOf<T> auto& t) { wire(t.first, t.second); }
namespace limno::cluster {

template <typename T, typename Struct>
concept WireOf = std::same_as<std::remove_const_t<T>, Struct>;

template <typename T>
concept WireNumber =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::same_as<T, __int128> || std::same_as<T, unsigned __int128>;

class WireWriter {
 public:
  template <typename... Ts>
  WireWriter& put(const Ts&... values) {
    (write(values), ...);
    return *this;
  }
  template <typename... Ts>
  void operator()(const Ts&... values) {
    put(values...);
  }

  // With no length before them.
  void raw(const void* data, std::size_t size) { bytes_.append(static_cast<const char*>(data), size); }

  void reserve(std::size_t more) { bytes_.reserve(bytes_.size() + more); }
  std::size_t size() const { return bytes_.size(); }
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  void write(const Type& type);
  void write(const Value& value);
  void write(const Diagnostic& diagnostic);

  template <typename T>
  void write(const std::vector<T>& values) {
    write(std::uint64_t{values.size()});
    if constexpr (WireNumber<T> && !std::same_as<T, bool>) {
      raw(values.data(), values.size() * sizeof(T));
    } else {
      for (const T& value : values) write(value);
    }
  }
  template <typename T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }
  template <typename A, typename B>
  void write(const std::pair<A, B>& pair) {
    put(pair.first, pair.second);
  }
  template <typename T>
  void write(const T& value) {
    if constexpr (WireNumber<T>) {
      raw(&value, sizeof(T));
    } else if constexpr (std::convertible_to<const T&, std::string_view>) {
      const std::string_view text = value;
      write(std::uint64_t{text.size()});
      raw(text.data(), text.size());
    } else {
      wire_fields(*this, value);
    }
  }

  std::string bytes_;
};

// Never reads past the end: it throws Error instead. A string_view that it gives points into the bytes.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T get() {
    T value{};
    read(value);
    return value;
  }
  template <typename... Ts>
  void operator()(Ts&... values) {
    (read(values), ...);
  }

  // They may lie at any alignment.
  std::string_view raw(std::size_t size) {
    if (size > rest_.size()) cut_short();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

 private:
  [[noreturn]] static void cut_short();

  void read(Type& type);
  void read(Value& value);
  void read(Diagnostic& diagnostic);
  void read(std::string_view& text) { text = raw(get<std::uint64_t>()); }
  void read(std::string& text) { text = get<std::string_view>(); }

  template <typename T>
  void read(std::vector<T>& values) {
    const auto count = get<std::uint64_t>();
    if (count > rest_.size()) cut_short();
    values.clear();
    if constexpr (WireNumber<T> && !std::same_as<T, bool>) {
      const std::string_view bytes = raw(count * sizeof(T));
      values.resize(count);
      if (count > 0) std::memcpy(values.data(), bytes.data(), bytes.size());
    } else {
      for (std::uint64_t i = 0; i < count; ++i) values.push_back(get<T>());
    }
  }
  template <typename T>
  void read(std::optional<T>& value) {
    value.reset();
    if (get<bool>()) value = get<T>();
  }
  template <typename A, typename B>
  void read(std::pair<A, B>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <typename T>
  void read(T& value) {
    if constexpr (WireNumber<T>) {
      std::memcpy(&value, raw(sizeof(T)).data(), sizeof(T));
    } else {
      wire_fields(*this, value);
    }
  }

  std::string_view rest_;
};

template <typename... Ts>
std::string to_wire(const Ts&... values) {
  return WireWriter().put(values...).take();
}

template <typename T>
T from_wire(std::string_view bytes) {
  return WireReader(bytes).get<T>();
}

}  // namespace limno::cluster
