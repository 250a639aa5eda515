#include "rules/binder/column_type.h"

#include <fmt/format.h>

#include <algorithm>

#include "rules/binder/operators.h"
#include "rules/vocabulary.h"

namespace limno::binder {
namespace {

// A real cell, or a value from a map.
struct Member {
  Operand value;
  const Targets::Column* real_of = nullptr;

  std::string described() const {
    if (real_of == nullptr) return describe(value);
    return fmt::format("the data of {} has the type {}", real_of->name, kind_name(value.kind()));
  }
};

std::vector<Member> typed_members(const ColumnGroup& group) {
  std::vector<Member> members;
  for (const Targets::Column* column : group.columns) members.push_back({column->real, column});
  for (const Operand& value : group.values) members.push_back({value});
  std::erase_if(members, [](const Member& member) { return !member.value.expr || member.value.untyped; });
  return members;
}

[[noreturn]] void refuse_pair(const ColumnGroup& group, const Member& earlier, const Member& later) {
  const Targets::Column& column = earlier.real_of != nullptr ? *earlier.real_of : *group.columns.front();
  const std::string own_name = column.name.substr(column.name.find('.') + 1);
  const auto rank = [](Kind kind) { return is_temporal(kind) ? 2 : static_cast<int>(kind != Kind::text); };
  const Kind likely = std::ranges::max(earlier.value.kind(), later.value.kind(), {}, rank);
  const bool day_numbers = likely == Kind::date && earlier.value.kind() == Kind::integer;
  clash(later.value.where,
        fmt::format("{} needs one type, but {}, and {}", column.name, later.described(), earlier.described()),
        fmt::format("convert the value with cast(x as type), or declare the column in its target, as in {}: {}{}",
                    own_name, kind_name(likely), day_numbers ? " \"%Y%m%d\"" : ""));
}

std::optional<Kind> declared_kind(const ColumnGroup& group) {
  const Targets::Column* first = nullptr;
  std::optional<Type> type;
  for (const Targets::Column* column : group.columns) {
    if (!column->declared) continue;
    const Type own{column->declared->kind};
    const std::optional<Type> both = wider(type.value_or(own), own);
    if (first == nullptr) first = column;
    if (!both) {
      clash(column->declared->where,
            fmt::format("the maps equate {} with {}, but one is declared as {} and the other as {}", column->name,
                        first->name, kind_name(own.kind), kind_name(type.value_or(own).kind)),
            "declare both with one type");
    }
    type = both;
  }
  return type ? std::optional(type->kind) : std::nullopt;
}

// The type that text has when it is read as its neighbours' type, if it can be.
std::optional<Type> type_when_read(const Operand& text, Type neighbours) {
  if (!text.is_quoted()) return text.can_reread() ? wider(reread(text).type(), neighbours) : std::nullopt;
  const auto read = is_temporal(neighbours.kind) ? read_quoted(text, neighbours.kind) : std::nullopt;
  return read ? wider(read->type(), neighbours) : std::nullopt;
}

Kind common_kind(const ColumnGroup& group, std::span<const Member> members) {
  const auto first = std::ranges::find_if(members, [](const Member& member) { return !member.value.is_text(); });
  if (first == members.end()) return Kind::text;
  Type type = first->value.type();
  const Member* unspelt = nullptr;  // one that has no spelling of its own to be compared by
  bool as_written = true;
  for (const Member& member : members) {
    const Operand& value = member.value;
    if (value.is_text()) continue;
    const std::optional<Type> both = wider(type, value.type());
    if (!both) refuse_pair(group, *first, member);
    type = *both;
    if (value.is_inferred() || value.is_literal()) continue;
    as_written = false;
    if (value.kind() != Kind::integer) unspelt = &member;
  }
  // Whole numbers beside text are codes, which keep their spelling, as they do in a comparison.
  const bool measured = std::ranges::any_of(group.columns, [](const auto* c) { return c->tolerance != nullptr; });
  const bool codes = type.kind == Kind::integer && as_written && !measured;
  for (const Member& member : members) {
    if (!member.value.is_text()) continue;
    const std::optional<Type> read = codes ? std::nullopt : type_when_read(member.value, type);
    if (!read && unspelt != nullptr) refuse_pair(group, *std::min(&member, unspelt), *std::max(&member, unspelt));
    if (!read) return Kind::text;
    type = *read;
  }
  return type.kind;
}

Operand as_kind(const Operand& value, Kind kind) {
  if (kind == Kind::text) return written(value);
  if (value.is_quoted()) return cast(require_quoted(value, kind), kind, value.where);
  const bool reads = value.can_reread() && wider(reread(value).type(), {kind});
  const Operand read = reads ? reread(value) : value;
  return read.kind() == kind ? read : cast(read, kind, value.where);
}

}  // namespace

std::optional<Type> settle_type(const ColumnGroup& group) {
  const std::vector<Member> members = typed_members(group);
  const std::optional<Kind> declared = declared_kind(group);
  if (!declared && members.empty()) return std::nullopt;
  Type type{declared ? *declared : common_kind(group, members)};
  for (const Member& member : members) {
    try {
      type.scale = std::max(type.scale, as_kind(member.value, type.kind).type().scale);
    } catch (const Error&) {
      continue;  // `fit` reports it, along with all others
    }
  }
  return type;
}

Operand fit(const Operand& value, Type type) {
  return convert(value.untyped ? value : as_kind(value, type.kind), type);
}

}  // namespace limno::binder
