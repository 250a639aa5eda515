#include <algorithm>
#include <nlohmann/json.hpp>

#include "server/served_review.h"

namespace limno::server {
namespace {

Page page_asked(const Request& request, std::size_t usual_limit) {
  constexpr std::size_t most = 1000;
  return {request.query_count("offset", 0), request.query_count("limit", usual_limit, most)};
}

// Its place among `words`.
std::size_t one_of_words(const std::string& word, std::initializer_list<std::string_view> words,
                         std::string_view field) {
  const auto* const found = std::ranges::find(words, word);
  if (found != words.end()) return found - words.begin();
  std::string choices;
  for (const std::string_view choice : words) choices.append(choices.empty() ? "" : ", ").append(choice);
  throw HttpError(400, "bad-request", "that is no value of '" + std::string(field) + "'", "give one of " + choices);
}

// For error codes that mean something else on other routes.
Response with_status(const Result& result, std::initializer_list<std::string_view> codes, int status) {
  Response response(result);
  if (result.outcome() != Outcome::error) return response;
  const auto code = Json::parse(response.body).at("errors").at(0).at("code").get<std::string>();
  if (std::ranges::count(codes, code) > 0) response.status = status;
  return response;
}

Response list_suspects(Served& served, const Request& request) {
  const SuspectQuery query{.filter = {.rule = request.query("rule"),
                                      .source = request.query("source"),
                                      .column = request.query("column"),
                                      .likely = request.query_flag("likely"),
                                      .text = request.query("text")},
                           .rank = request.query("rank", "likelihood"),
                           .page = page_asked(request, 50),
                           .settled = request.query_flag("settled")};
  one_of_words(query.rank, {"likelihood", "count"}, "rank");
  return review_of(served).suspects(query);
}

Response show_suspect(Served& served, const Request& request) {
  request.required_query("row");
  const Result detail = review_of(served).detail(request.required_query("source"), request.query_count("row", 0),
                                                 request.query("column"), page_asked(request, 20));
  return with_status(detail, {"unknown-source", "unknown-row", "unknown-column"}, 404);
}

Response list_duplicates(Served& served, const Request& request) {
  const DuplicateQuery query{request.query("rule"), request.query("status"), page_asked(request, 20)};
  if (!query.status.empty()) one_of_words(query.status, {"open", "confirmed", "rejected"}, "status");
  return review_of(served).duplicates(query);
}

Response list_decisions(Served& served, const Request& request) {
  return review_of(served).history(page_asked(request, 50));
}

Decision decision_from(const Fields& fields) {
  const std::size_t action =
      one_of_words(fields.text("action"), {"keep", "edit", "delete", "confirm", "reject"}, "action");
  Decision decision{.action = static_cast<Decision::Action>(action),
                    .source = fields.text("source", ""),
                    .row = fields.count("row"),
                    .column = fields.text("column", "")};
  // A value that was forgotten must not be taken for null.
  if (decision.action == Decision::Action::edit)
    decision.value = fields.json().contains("value") ? fields.text("value", "") : fields.text("value");
  if (decision.action == Decision::Action::confirm || decision.action == Decision::Action::reject) {
    decision.other_source = fields.text("other_source", "");
    decision.other_row = fields.count("other_row");
  }
  if (fields.has("expected")) decision.expected = fields.text("expected");
  return decision;
}

BulkDecision bulk_decision_from(const Fields& body) {
  const Fields filter = body.object("filter");
  // A misspelt one would select more than was meant.
  for (const auto& field : filter.json().items())
    one_of_words(field.key(), {"rule", "source", "column", "likely", "text"}, "filter");
  const std::size_t action = one_of_words(body.text("action"), {"keep", "delete", "accept"}, "action");
  return {.action = static_cast<BulkDecision::Action>(action),
          .filter = {.rule = filter.text("rule", ""),
                     .source = filter.text("source", ""),
                     .column = filter.text("column", ""),
                     .likely = filter.flag("likely"),
                     .text = filter.text("text", "")},
          .matching = body.has("matching") ? std::optional(body.count("matching")) : std::nullopt};
}

// What was right when the person saw it is a conflict, not a mistake.
Response step_response(const Result& result) { return with_status(result, {"deleted-row", "unknown-step"}, 409); }

Response take_decisions(Served& served, const Request& request) {
  const Fields body = request.body();
  if (body.has("decisions") == body.has("filter"))
    throw HttpError(400, "bad-request", "a step has either 'decisions' or a 'filter'", "give one of the two");
  const std::string note = body.text("note", "");
  std::vector<Decision> decisions;
  for (const Fields& fields : body.objects("decisions")) decisions.push_back(decision_from(fields));
  const std::optional<BulkDecision> bulk = body.has("filter") ? std::optional(bulk_decision_from(body)) : std::nullopt;
  Review& review = review_of(served);
  const auto turn = served.take_turn();
  return step_response(bulk ? review.decide_all(*bulk, note) : review.decide(decisions, note));
}

Response undo_decisions(Served& served, const Request& request) {
  const Fields body = request.body();
  const auto turn = served.take_turn();
  return step_response(review_of(served).undo(body.count("step", 0), body.text("note", "")));
}

}  // namespace

void add_review_routes(Routes& routes) {
  routes.get("/suspects", list_suspects);
  routes.get("/suspects/detail", show_suspect);
  routes.get("/duplicates", list_duplicates);
  routes.get("/decisions", list_decisions);
  routes.post("/decisions", take_decisions);
  routes.post("/decisions/undo", undo_decisions);
}

}  // namespace limno::server
