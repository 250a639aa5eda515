#include "report/graph_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "base/text.h"
#include "report/charts.h"
#include "report/unicode.h"
#include "table/prefixes.h"
#include "table/term.h"

namespace limno {
namespace {

// How many lines each listing may have.
struct Lengths {
  std::size_t graphs, classes, properties, sets;
};
constexpr Lengths on_screen{3, 8, 16, 4}, on_page{100, 300, 1000, 30};

constexpr std::size_t widest_iri = 36, room_on_page = 600;

// "rdfs:label 98%": a term, and a remark on it. Either may be empty.
struct Mention {
  std::string term, remark;
};

// A table for the screen or the page: a name, some figures, and a list that takes the room that is left.
struct Listing {
  struct Line {
    std::string name;
    std::vector<std::string> figures;
    std::vector<Mention> mentions;
    std::uint64_t amount = 0;  // for its bar
  };
  std::string title;
  std::string name_head;
  std::vector<std::string> figure_heads;
  std::string list_head;
  std::size_t total = 0;  // with the lines that are left out
  std::vector<Line> lines;
};

std::string partial_share_text(std::uint64_t part, std::uint64_t whole) {
  return part == whole ? "" : percent_text(part, whole);
}

std::string range_text(const Multiplicity& multiplicity) {
  const std::string least = with_commas(multiplicity.least);
  return multiplicity.least == multiplicity.most ? least : least + " to " + with_commas(multiplicity.most);
}

std::vector<Mention> kinds_of_value(const PropertySummary& property) {
  static const std::string tagged = iri_term(std::string(rdf_namespace) + "langString");
  std::vector<std::pair<std::uint64_t, Mention>> kinds;
  for (const NamedCount& type : property.object_classes) kinds.push_back({type.count, {type.name}});
  for (const NamedCount& type : property.datatypes) {
    if (type.name != tagged) kinds.push_back({type.count, {type.name}});
  }
  for (const NamedCount& language : property.languages) kinds.push_back({language.count, {"", "@" + language.name}});
  if (property.untyped > 0) kinds.push_back({property.untyped, {"", "no class"}});
  std::ranges::stable_sort(kinds, std::ranges::greater(), &std::pair<std::uint64_t, Mention>::first);
  std::vector<Mention> mentions;
  for (auto& [count, mention] : kinds) {
    const std::string share = partial_share_text(count, property.triples);
    mention.remark += (mention.remark.empty() || share.empty() ? "" : " ") + share;
    mentions.push_back(std::move(mention));
  }
  return mentions;
}

template <typename Item>
std::span<const Item> first_of(const std::vector<Item>& items, std::size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

std::vector<Listing> listings_of(const GraphSummary& summary, const Lengths& lengths) {
  Listing graphs{"Named graphs", "named graph", {"triples"}, "", summary.graphs.size()};
  for (const NamedCount& graph : first_of(summary.graphs, lengths.graphs)) {
    graphs.lines.push_back({graph.name, {with_commas(graph.count)}, {}, graph.count});
  }

  Listing classes{"Classes", "class", {"instances"}, "properties that they have", summary.classes.size()};
  for (const ClassSummary& type : first_of(summary.classes, lengths.classes)) {
    classes.lines.push_back({type.name, {with_commas(type.instances)}, {}, type.instances});
    for (const PropertyUse& use : type.properties) {
      classes.lines.back().mentions.push_back(
          {summary.properties[use.property].name, partial_share_text(use.subjects.nodes, type.instances)});
    }
  }

  Listing properties{
      "Properties", "property", {"triples", "per subject", "per object"}, "values", summary.properties.size()};
  for (const PropertySummary& property : first_of(summary.properties, lengths.properties)) {
    properties.lines.push_back(
        {property.name,
         {with_commas(property.triples), range_text(property.subjects), range_text(property.objects)},
         kinds_of_value(property),
         property.triples});
  }

  Listing sets{
      "Properties that occur together", "", {"subjects"}, "have just these properties", summary.property_set_count};
  for (const PropertySet& set : first_of(summary.property_sets, lengths.sets)) {
    sets.lines.push_back({"", {with_commas(set.subjects)}, {}, set.subjects});
    for (const std::uint32_t property : set.properties) {
      sets.lines.back().mentions.push_back({summary.properties[property].name});
    }
  }

  std::vector<Listing> listings = {std::move(graphs), std::move(classes), std::move(properties), std::move(sets)};
  std::erase_if(listings, [](const Listing& listing) { return listing.lines.empty(); });
  return listings;
}

// As many as fit, and at least one.
std::string list_text(const std::vector<Mention>& mentions, std::size_t room, Prefixes& prefixes) {
  constexpr std::string_view cut = ", …";
  std::string text;
  for (const Mention& mention : mentions) {
    // A name that does not fit must not add its prefix to those that are listed.
    const std::size_t used = prefixes.used().size();
    const std::string_view space = mention.term.empty() || mention.remark.empty() ? "" : " ";
    std::string tried = fmt::format("{}{}{}{}{}", text, text.empty() ? "" : ", ", prefixes.shorten_freely(mention.term),
                                    space, mention.remark);
    if (!text.empty() && display_width(tried) + (&mention == &mentions.back() ? 0 : display_width(cut)) > room) {
      prefixes.keep_used(used);
      return text.append(cut);
    }
    text = std::move(tried);
  }
  return text;
}

std::string rest_text(const Listing& listing) {
  const std::size_t rest = listing.total - listing.lines.size();
  return rest == 0 ? "" : fmt::format("and {} more", with_commas(rest));
}

void write_listing(TextWriter& out, const Listing& listing, Prefixes& prefixes) {
  std::vector<std::string> names;
  std::size_t name_width = listing.name_head.size();
  for (const Listing::Line& line : listing.lines) {
    names.push_back(printable(prefixes.shorten_freely(line.name)));
    // A longer name stays whole, since its end is what tells it apart.
    name_width = std::max(name_width, std::min(display_width(names.back()), widest_iri));
  }
  std::vector<std::size_t> ends;
  std::size_t start = text_indent + (name_width == 0 ? 0 : name_width + column_gap);
  for (std::size_t i = 0; i < listing.figure_heads.size(); ++i) {
    std::size_t width = listing.figure_heads[i].size();
    for (const Listing::Line& line : listing.lines) width = std::max(width, line.figures[i].size());
    ends.push_back(start + width);
    start += width + column_gap;
  }
  const auto put_line = [&](const std::string& name, const std::vector<std::string>& figures, const std::string& list,
                            Tone tone) {
    out.pad_to(text_indent).put(name, tone);
    if (display_width(name) > name_width) out.end_line();
    for (std::size_t i = 0; i < figures.size(); ++i) out.pad_to(ends[i] - figures[i].size()).put(figures[i], tone);
    out.pad_to(start).paragraph(list, tone);
  };
  const std::size_t room = std::max(out.width(), start + least_text_room) - start;
  put_line(listing.name_head, listing.figure_heads, listing.list_head, Tone::faint);
  for (std::size_t i = 0; i < names.size(); ++i) {
    put_line(names[i], listing.lines[i].figures, list_text(listing.lines[i].mentions, room, prefixes), Tone::plain);
  }
  if (const std::string rest = rest_text(listing); !rest.empty()) out.pad_to(text_indent).paragraph(rest, Tone::faint);
}

void add_listing(Markup& page, const Listing& listing, Prefixes& prefixes) {
  const bool named = !listing.name_head.empty();
  page.trusted("\n").open("section", {{"class", "card scroll"}}).element("h3", listing.title);
  page.open("table", {{"class", "listing"}}).open("thead").open("tr");
  if (named) page.element("th", listing.name_head);
  page.element("th", "");
  for (const std::string& head : listing.figure_heads) page.element("th", head, {{"class", "number"}});
  page.element("th", listing.list_head).close().close().open("tbody");
  for (const Listing::Line& line : listing.lines) {
    page.trusted("\n").open("tr");
    if (named) page.element("td", prefixes.shorten_freely(line.name), {{"class", "value"}, {"title", line.name}});
    const std::string amount = line.figures.front() + " " + listing.figure_heads.front();
    page.open("td", {{"class", "share"}});
    add_bar(page, std::vector<ChartMark>{{line.amount, amount}}, listing.lines.front().amount, amount);
    page.close();
    for (const std::string& figure : line.figures) page.element("td", figure, {{"class", "number"}});
    page.element("td", list_text(line.mentions, room_on_page, prefixes), {{"class", "value"}}).close();
  }
  page.close().close();
  if (const std::string rest = rest_text(listing); !rest.empty()) page.element("p", rest, {{"class", "soft"}});
  page.close();
}

// As a rules file takes it.
std::string declaration(const Prefix& prefix) { return fmt::format("prefix {}: <{}>", prefix.name, prefix.iri); }

}  // namespace

std::string size_text(const GraphSummary& summary) {
  std::string text =
      fmt::format("{} · {} · {} · {}", counted(summary.triples, "triple"), counted(summary.subjects, "subject"),
                  counted(summary.classes.size(), "class", "classes"),
                  counted(summary.properties.size(), "property", "properties"));
  if (!summary.graphs.empty()) text += " · " + counted(summary.graphs.size(), "named graph");
  return text;
}

void write_graph(TextWriter& out, const GraphProfile& profile) {
  Prefixes prefixes(profile.prefixes);
  for (const Listing& listing : listings_of(profile.summary, on_screen)) {
    write_listing(out, listing, prefixes);
    out.end_line();
  }
  for (const Prefix& prefix : prefixes.used()) out.pad_to(text_indent).put(declaration(prefix), Tone::faint).end_line();
}

void add_graph(Markup& page, const GraphProfile& profile) {
  Prefixes prefixes(profile.prefixes);
  for (const Listing& listing : listings_of(profile.summary, on_page)) add_listing(page, listing, prefixes);
  if (prefixes.used().empty()) return;
  page.open("section", {{"class", "card"}}).element("h3", "Prefixes");
  for (const Prefix& prefix : prefixes.used()) page.element("p", declaration(prefix), {{"class", "value"}});
  page.close();
}

}  // namespace limno
