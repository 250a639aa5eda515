#include "repair/reasons.h"

#include <algorithm>

#include "base/text.h"
#include "table/term.h"

namespace limno::blame {
namespace {

constexpr std::size_t longest_value = 60, most_names = 3;

std::string shortened(std::string text) {
  if (text.size() <= longest_value) return text;
  std::size_t end = longest_value;
  while (end > 0 && is_continuation_byte(text[end])) --end;
  return text.substr(0, end) + "…";
}

std::string in_quotes(const std::string& text) { return '"' + shortened(text) + '"'; }

// "a", "a and b", "a, b, c and 2 more".
std::string listed(std::vector<std::string> names) {
  if (names.size() > most_names + 1) {
    const std::size_t more = names.size() - most_names;
    names.resize(most_names);
    names.push_back(with_commas(more) + " more");
  }
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i)
    text += (i == 0 ? "" : i + 1 == names.size() ? " and " : ", ") + names[i];
  return text;
}

class Wording {
 public:
  Wording(const Scene& scene, const Suspect& suspect)
      : scene_(scene), suspect_(suspect), cell_(suspect.cell), table_(scene.table(cell_.relation)) {}

  std::string of(const Finding& finding) const {
    const std::string others = counted(finding.others, "other row");
    const bool one = finding.others == 1;
    switch (finding.cause) {
      case Cause::misfit:
        return "it is not " + type_name() + ", unlike most of the column";
      case Cause::flaw:
        return flaw(finding);
      case Cause::swap:
        return "it seems to have changed places with " + cell_named(*finding.witness);
      case Cause::stray:
        return "it is rare, while " + others + " keep to a few common values";
      case Cause::slip:
        return "it is rare, and looks like " + value(*finding.witness) + ", which " + others + " say";
      case Cause::outvoted:
        return others + " with " + key(finding) + (one ? " says " : " say ") + value(*finding.witness);
      case Cause::disputed:
        return "the " + counted(finding.others, "row") + " with " + key(finding) + " disagree, with no clear majority";
      case Cause::gap:
        return "it is empty, but " + others + " with " + key(finding) +
               (finding.witness ? (one ? " says " : " say ") + value(*finding.witness) : " have values");
      case Cause::wrong_key:
        return "in " + dependents(finding) + " the row is like " +
               (finding.witness ? "the " + counted(finding.others, "row") + " with " + cell_named(*finding.witness)
                                : "rows with another " + table_.schema[cell_.column].name);
      case Cause::cover:
        return cover(finding);
      case Cause::trait:
        return "it is unusual, but so are " + others + " with " + cell_named(*finding.witness) +
               ", which may have values of their own";
    }
    return {};
  }

 private:
  const ir::Rule& rule(const Finding& finding) const { return scene_.program.rules[finding.rule]; }

  std::string value(Cell cell) const {
    const std::string spelling = scene_.spelling(cell);
    return in_quotes(scene_.is_triple(cell) ? split_term(spelling).text() : spelling);
  }

  std::string cell_named(Cell cell) const {
    const Field& field = table_.schema[cell.column];
    return field.name + ' ' + (field.type.kind == Kind::text ? value(cell) : shortened(scene_.spelling(cell)));
  }

  std::string key(const Finding& finding) const {
    std::vector<std::string> cells;
    for (const ColumnId id : rule(finding).dependency->key)
      cells.push_back(cell_named({cell_.relation, cell_.row, id}));
    return listed(std::move(cells));
  }

  std::string dependents(const Finding& finding) const {
    std::vector<std::string> names;
    for (std::uint32_t id = 0; id < scene_.program.rules.size(); ++id) {
      const ir::Rule& other = scene_.program.rules[id];
      if (!scene_.is_voted_on(id) || other.premise.atoms[0].relation != cell_.relation ||
          other.dependency->key != rule(finding).dependency->key ||
          (id != finding.rule && !other.dependency->filter.empty()))
        continue;
      for (const ColumnId column : other.dependency->dependent) {
        if (std::ranges::count(names, table_.schema[column].name) == 0) names.push_back(table_.schema[column].name);
      }
    }
    return listed(std::move(names));
  }

  std::string type_name() const {
    const Field& field = table_.schema[cell_.column];
    const Kind kind = field.mostly.value_or(field.type).kind;
    return (kind == Kind::integer ? "an " : "a ") + std::string(kind_name(kind));
  }

  std::string flaw(const Finding& finding) const {
    const ir::ExprPtr& demand = finding.clause->demand;
    const std::string name = "rule " + rule(finding).name;
    std::string text = "it breaks " + name + " by itself";
    if (cell_.column != whole_row && table_.columns[cell_.column]->state(cell_.row) == State::null) {
      text = "it is empty, which " + name + " forbids";
    } else if (demand && demand->op == ir::Op::in) {
      text = "it is not among the values that " + name + " allows";
    } else if (demand && (demand->op == ir::Op::matches || demand->op == ir::Op::like)) {
      text = "it lacks the format that " + name + " demands";
    } else if (demand && demand->op == ir::Op::is_type) {
      text = "it lacks the type that " + name + " demands, " + std::string(kind_name(demand->tested));
    } else if (demand && demand->op == ir::Op::exists) {
      text = "no row of " + scene_.program.relations[demand->query->atoms[0].relation].name + " matches it, as " +
             name + " demands";
    }
    if (!suspect_.likely) text += ", but many rows break that rule";
    return text;
  }

  std::string cover(const Finding& finding) const {
    const std::string node = scene_.is_triple(cell_) ? "triple" : "cell";
    const ir::Rule& broken = rule(finding);
    if (broken.dependency && broken.dependency->dependent.empty()) return "another row has the same key";
    if (broken.kind == ir::RuleKind::duplicate) return "its row and another seem to be one entity";
    if (!finding.removable && scene_.states_a_class(cell_)) return "its subject lacks something that the rule demands";
    if (finding.witness) {
      return counted(finding.others, node) + " that it should equal " + (finding.others == 1 ? "says " : "say ") +
             value(*finding.witness) + (suspect_.likely ? "" : ", but either side may be wrong");
    }
    if (!suspect_.likely) return "it could explain the conflict, but so could another " + node + " or a wrong rule";
    if (suspect_.suggestion && broken.premise.atoms.size() == 1 &&
        finding.clause->value_demanded_of(broken.premise.atoms[0].var, cell_.column))
      return "the rule works out another value for it";
    return "no other " + node + " explains " + (suspect_.violations == 1 ? "its violation" : "its violations") +
           " as well";
  }

  const Scene& scene_;
  const Suspect& suspect_;
  Cell cell_;
  const Table& table_;
};

}  // namespace

std::string reason_for(const Scene& scene, const Suspect& suspect, const Finding* finding) {
  if (finding == nullptr) return "it takes part in a conflict, but nothing else points to it";
  return Wording(scene, suspect).of(*finding);
}

}  // namespace limno::blame
