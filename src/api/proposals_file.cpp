#include "api/proposals_file.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>

#include "io/output_file.h"
#include "report/json_objects.h"
#include "rules/text_file.h"

namespace limno {
namespace {

using simdjson::dom::element;

constexpr std::uint64_t format_version = 1;
constexpr auto state_names = std::to_array<std::string_view>({"open", "accepted", "rejected"});

std::string text_in(element object, std::string_view name) { return std::string(object[name].get_string().value()); }
std::uint64_t count_in(element object, std::string_view name) { return object[name].get_uint64().value(); }

std::vector<std::string> texts_in(element object, std::string_view name) {
  std::vector<std::string> texts;
  const simdjson::dom::array items = object[name].get_array().value();
  for (const element item : items) texts.emplace_back(item.get_string().value());
  return texts;
}

Proposal proposal_in(element object) {
  const auto* const state = std::ranges::find(state_names, text_in(object, "state"));
  if (state == state_names.end()) throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
  return {.id = text_in(object, "id"),
          .state = static_cast<ProposalState>(state - state_names.begin()),
          .name = text_in(object, "name"),
          .kind = text_in(object, "kind"),
          .source = text_in(object, "source"),
          .english = text_in(object, "english"),
          .text = text_in(object, "text"),
          .needs = texts_in(object, "needs"),
          .support = count_in(object, "support"),
          .exceptions = count_in(object, "exceptions"),
          .violations = count_in(object, "violations"),
          .confidence = object["confidence"].get_double().value(),
          .accepted_as = text_in(object, "accepted_as")};
}

DiscoveryRun run_in(element object) {
  return {.time = text_in(object, "time"),
          .sources = texts_in(object, "sources"),
          .seconds = object["seconds"].get_double().value(),
          .timed_out = object["timed_out"].get_bool().value(),
          .unreliable = count_in(object, "unreliable"),
          .implied = count_in(object, "implied"),
          .known = count_in(object, "known"),
          .notes = texts_in(object, "notes")};
}

}  // namespace

std::string_view state_name(ProposalState state) { return state_names.at(static_cast<std::size_t>(state)); }

Proposals load_proposals(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) return {};
  const std::string text = read_text_file(path);
  try {
    simdjson::dom::parser parser;
    const element file = parser.parse(text).value();
    if (const std::uint64_t version = count_in(file, "version"); version != format_version) {
      throw Error({.code = "newer-format",
                   .message = fmt::format("{} has version {}, and this release reads version {}", path.string(),
                                          version, format_version),
                   .hint = "use a later release of Limno"});
    }
    Proposals proposals;
    const simdjson::dom::array all = file["proposals"].get_array().value();
    for (const element proposal : all) proposals.all.push_back(proposal_in(proposal));
    if (const element run = file["last_run"].value(); !run.is_null()) proposals.last_run = run_in(run);
    return proposals;
  } catch (const simdjson::simdjson_error&) {
    throw Error({.code = "damaged-proposals",
                 .message = fmt::format("{} is not a file of proposals, or is damaged", path.string()),
                 .hint = "restore it, or delete it and run discovery again; the rules file is not affected"});
  }
}

void write_proposals(JsonWriter& out, const Proposals& proposals) {
  write_objects(out, "proposals", proposals.all, [&](const Proposal& one) {
    out.field("id", one.id).field("state", state_name(one.state)).field("name", one.name).field("kind", one.kind);
    out.field("source", one.source).field("english", one.english).field("text", one.text).field("needs", one.needs);
    out.field("support", one.support).field("exceptions", one.exceptions).field("violations", one.violations);
    out.field("confidence", one.confidence).field("accepted_as", one.accepted_as);
  });
  if (!proposals.last_run) {
    out.field("last_run", nullptr);
    return;
  }
  const DiscoveryRun& run = *proposals.last_run;
  out.key("last_run").begin_object().field("time", run.time).field("sources", run.sources);
  out.field("seconds", run.seconds).field("timed_out", run.timed_out).field("unreliable", run.unreliable);
  out.field("implied", run.implied).field("known", run.known).field("notes", run.notes).end();
}

void save_proposals(const std::filesystem::path& path, const Proposals& proposals) {
  JsonWriter out;
  write_proposals(out.begin_object().field("version", format_version), proposals);
  out.end();
  write_file(path, std::move(out).finish());
}

}  // namespace limno
