#include "report/graph_profile.h"
#include "report/json_objects.h"

namespace limno {
namespace {

// An IRI loses its brackets.
std::string_view bare(std::string_view name) { return name.starts_with('<') ? name.substr(1, name.size() - 2) : name; }

void write_counts(JsonWriter& out, std::string_view name, const std::vector<NamedCount>& counts) {
  write_objects(out, name, counts,
                [&](const NamedCount& item) { out.field("name", bare(item.name)).field("triples", item.count); });
}

void write_multiplicity(JsonWriter& out, std::string_view name, const Multiplicity& multiplicity) {
  out.key(name).begin_object().field("count", multiplicity.nodes).field("several", multiplicity.several);
  out.field("min", multiplicity.least).field("max", multiplicity.most).end();
}

void write_property(JsonWriter& out, const PropertySummary& property) {
  out.field("name", bare(property.name)).field("triples", property.triples);
  write_multiplicity(out, "subjects", property.subjects);
  write_multiplicity(out, "objects", property.objects);
  out.field("iris", property.iris).field("blanks", property.blanks).field("literals", property.literals);
  out.field("untyped", property.untyped);
  write_counts(out, "datatypes", property.datatypes);
  write_counts(out, "languages", property.languages);
  write_counts(out, "object_classes", property.object_classes);
}

}  // namespace

void write_graph(JsonWriter& out, const GraphSummary& summary) {
  const auto name_of = [&](std::uint32_t property) { return bare(summary.properties[property].name); };
  const auto write_together = [&](const std::vector<std::uint32_t>& properties, std::uint64_t subjects) {
    out.key("properties").begin_array();
    for (const std::uint32_t property : properties) out.value(name_of(property));
    out.end().field("subjects", subjects);
  };
  out.begin_object().field("triples", summary.triples).field("subjects", summary.subjects);
  out.field("untyped_subjects", summary.untyped_subjects);
  write_counts(out, "graphs", summary.graphs);
  write_objects(out, "classes", summary.classes, [&](const ClassSummary& type) {
    out.field("name", bare(type.name)).field("instances", type.instances);
    write_objects(out, "properties", type.properties, [&](const PropertyUse& use) {
      out.field("name", name_of(use.property));
      write_multiplicity(out, "subjects", use.subjects);
    });
  });
  write_objects(out, "properties", summary.properties,
                [&](const PropertySummary& property) { write_property(out, property); });
  out.field("property_set_count", summary.property_set_count);
  write_objects(out, "property_sets", summary.property_sets,
                [&](const PropertySet& set) { write_together(set.properties, set.subjects); });
  write_objects(out, "property_pairs", summary.pairs,
                [&](const PropertyPair& pair) { write_together({pair.first, pair.second}, pair.subjects); });
  out.end();
}

}  // namespace limno
