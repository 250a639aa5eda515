#include "server/finding_pages.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace limno::server {

FindingPages::FindingPages(const std::filesystem::path& file) : file_(file, std::ios::binary) {
  if (!file_) throw HttpError(422, "unreadable-file", "cannot read " + file.string(), "reconcile again");
  std::streamoff start = 0;
  for (std::string text; std::getline(file_, text); start += std::ssize(text) + 1) {
    const Json finding = Json::parse(text);
    const Group kind{.target = finding.at("target"), .finding = finding.at("finding")};
    auto group = std::ranges::find_if(
        groups_, [&](const Group& it) { return it.target == kind.target && it.finding == kind.finding; });
    if (group == groups_.end()) group = groups_.insert(group, kind);
    const Line line{start, finding.at("blocks"), static_cast<std::size_t>(group - groups_.begin())};
    const std::uint64_t cause = finding.at("cause").is_null() ? 0 : finding.at("cause").get<std::uint64_t>();
    by_cause_[cause].push_back(line);
    if (cause != 0) continue;
    ++group->count;
    group->blocks += line.blocks;
  }
  file_.clear();
  std::ranges::stable_sort(by_cause_[0], std::greater(), &Line::blocks);
}

Json FindingPages::groups() const {
  Json all = Json::array();
  for (const Group& group : groups_) {
    if (group.count == 0) continue;
    all.push_back(
        {{"target", group.target}, {"finding", group.finding}, {"count", group.count}, {"blocks", group.blocks}});
  }
  return all;
}

Json FindingPages::page(const Choice& choice, std::uint64_t offset, std::uint64_t limit) const {
  Json findings = Json::array();
  std::uint64_t total = 0;
  if (const auto lines = by_cause_.find(choice.cause); lines != by_cause_.end()) {
    const std::scoped_lock lock(reading_);
    for (const Line& line : lines->second) {
      const Group& group = groups_[line.group];
      if (!choice.target.empty() && group.target != choice.target) continue;
      if (!choice.finding.empty() && group.finding != choice.finding) continue;
      if (total++ < offset || findings.size() == limit) continue;
      std::string text;
      std::getline(file_.seekg(line.start), text);
      findings.push_back(Json::parse(text));
    }
  }
  return {{"total", total}, {"findings", std::move(findings)}};
}

}  // namespace limno::server
