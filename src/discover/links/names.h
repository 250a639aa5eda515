#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What names say about a link. They only ever add to the evidence of the values.
namespace limno::discovery::links {

// In lower case: "teamIDwinner" is team, id, winner.
using Words = std::vector<std::string>;
Words split_name(std::string_view name);

enum class Likeness : std::uint8_t {
  none,
  partial,      // teamIDwinner for teamID
  same,         // also l_partkey for p_partkey
  names_table,  // customer_id for the id of customers
};

Likeness likeness(const Words& child, const Words& parent_table, const Words& parent);

// It ends as the names of identifiers do, with id, key or code.
bool is_identifier(const Words& name);

bool share_a_word(const Words& a, const Words& b);

}  // namespace limno::discovery::links
