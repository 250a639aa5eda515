#include <nlohmann/json.hpp>

#include "server/routes.h"

namespace limno::server {
namespace {

using JsonTest = bool (Json::*)() const noexcept;

const Json& require_type(const Json* value, JsonTest fits, const std::string& place, const char* wanted) {
  if (value != nullptr && (value->*fits)()) return *value;
  throw HttpError(400, "bad-request",
                  value == nullptr ? "the request lacks `" + place + "`" : "`" + place + "` must be " + wanted,
                  value == nullptr ? std::string("give it as ") + wanted : "");
}

const Json* find_field(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& typed_field(const Json& object, const std::string& place, std::string_view name, JsonTest fits,
                        const char* wanted) {
  return require_type(find_field(object, name), fits, place + std::string(name), wanted);
}

std::string place_in_list(const std::string& place, std::string_view name, std::size_t index) {
  return place + std::string(name) + "[" + std::to_string(index) + "]";
}

}  // namespace

Fields::Fields(std::shared_ptr<const Json> object, std::string place)
    : object_(std::move(object)), place_(std::move(place)) {}

bool Fields::has(std::string_view name) const { return find_field(*object_, name) != nullptr; }

std::string Fields::text(std::string_view name) const {
  return typed_field(*object_, place_, name, &Json::is_string, "text").get<std::string>();
}

std::string Fields::text(std::string_view name, std::string_view fallback) const {
  return has(name) ? text(name) : std::string(fallback);
}

std::uint64_t Fields::count(std::string_view name) const {
  return typed_field(*object_, place_, name, &Json::is_number_unsigned, "a whole number, 0 or more")
      .get<std::uint64_t>();
}

std::uint64_t Fields::count(std::string_view name, std::uint64_t fallback) const {
  return has(name) ? count(name) : fallback;
}

double Fields::number(std::string_view name) const {
  return typed_field(*object_, place_, name, &Json::is_number, "a number").get<double>();
}

bool Fields::flag(std::string_view name, bool fallback) const {
  return has(name) ? typed_field(*object_, place_, name, &Json::is_boolean, "true or false").get<bool>() : fallback;
}

Fields Fields::object(std::string_view name) const {
  const Json* const inner = &typed_field(*object_, place_, name, &Json::is_object, "an object");
  return {{object_, inner}, place_ + std::string(name) + "."};
}

std::vector<std::string> Fields::texts(std::string_view name) const {
  std::vector<std::string> all;
  if (!has(name)) return all;
  for (const Json& item : typed_field(*object_, place_, name, &Json::is_array, "a list")) {
    all.push_back(require_type(&item, &Json::is_string, place_in_list(place_, name, all.size()), "text"));
  }
  return all;
}

std::vector<Fields> Fields::objects(std::string_view name) const {
  std::vector<Fields> all;
  if (!has(name)) return all;
  for (const Json& item : typed_field(*object_, place_, name, &Json::is_array, "a list")) {
    const std::string place = place_in_list(place_, name, all.size());
    require_type(&item, &Json::is_object, place, "an object");
    all.emplace_back(std::shared_ptr<const Json>(object_, &item), place + ".");
  }
  return all;
}

}  // namespace limno::server
