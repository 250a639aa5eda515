#include <simdjson.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "io/json/json_records.h"
#include "io/json/json_text.h"
#include "io/rewrite/splices.h"
#include "table/ascii.h"

namespace limno::rewrite {
namespace {

namespace json = simdjson::ondemand;

// A value that is a cell, under the name of its column. An object is listed too, as "{".
struct Member {
  std::string name;
  std::string_view value;
};

void list_members(json::object object, const std::string& prefix, std::vector<Member>& members) {
  for (json::field field : object) {
    std::string name = prefix + std::string(std::string_view(field.unescaped_key()));
    json::value value = field.value();
    if (value.raw_json_token().starts_with('{')) {
      list_members(value.get_object(), name + '.', members);
      members.push_back({std::move(name), "{"});
    } else {
      members.push_back({std::move(name), trimmed(std::string_view(value.raw_json()))});
    }
  }
}

std::string_view find_value(std::span<const Member> members, const std::string& name) {
  auto found = std::ranges::find(members, name, &Member::name);
  if (found == members.end()) {
    found = std::ranges::find(members, fold_name(name), [](const Member& member) { return fold_name(member.name); });
  }
  return found == members.end() ? std::string_view() : found->value;
}

class JsonEditor {
 public:
  JsonEditor(const FileJob& job, bool lines) : job_(job), splices_(job, encoding_of(job)) {
    bytes_ = read_to_end(*decoded_stream(job.input, splices_.encoding()), job.input.stored_size(), job.request.context);
    text_ = {bytes_.data(), bytes_.size()};
    find_rows(lines);
  }

  bool run() && {
    for (std::span<Edit* const> edits = job_.edits; !edits.empty();) {
      job_.request.context.check_cancelled();
      const std::span<Edit* const> own = take_row(edits);
      const JsonRecord& record = record_of(own.front()->row);
      if (own.front()->column) {
        edit_record(record, own);
        continue;
      }
      // Neighbours go together, so that the commas between those that stay come out right.
      std::size_t end = record.end;
      while (!edits.empty() && !edits.front()->column && record_of(edits.front()->row).begin == next_item(end)) {
        end = record_of(take_row(edits).front()->row).end;
      }
      remove(record.begin, end);
    }
    return splices_.write();
  }

 private:
  // The records that are not broken.
  void find_rows(bool lines) {
    std::vector<SourceNote> told_already;
    const std::string& file = job_.input.name();
    const std::vector<BrokenRow>& all_broken = job_.source.broken;
    auto broken = std::ranges::find(all_broken, file, &BrokenRow::file);
    for (const JsonRecord& record : find_json_records(text_, lines, file, job_.request, told_already)) {
      if (broken != all_broken.end() && broken->line == record.line && broken->file == file &&
          broken->text == text_of(record)) {
        ++broken;
      } else {
        rows_.push_back(record);
      }
    }
    if (rows_.size() != job_.rows()) refuse_changed(file);
  }

  const JsonRecord& record_of(RowId row) const { return rows_[row - job_.first_row()]; }
  std::string_view text_of(const JsonRecord& record) const {
    return text_.substr(record.begin, record.end - record.begin);
  }

  std::vector<Member> members_of(const JsonRecord& record) {
    const std::string_view text = text_of(record);
    std::vector<Member> members;
    try {
      json::document document = parser_.iterate(text.data(), text.size(), text.size() + allocation_padding);
      list_members(document.get_object(), {}, members);
    } catch (const simdjson::simdjson_error&) {
      refuse_changed(job_.input.name());
    }
    return members;
  }

  // How the file writes a sound cell of this column: as a string, a number, a list.
  std::string_view usual_value(ColumnId id) {
    const auto [known, is_new] = usual_values_.try_emplace(id);
    const Column& column = *job_.table().columns[id];
    for (RowId row = job_.first_row(); is_new && row < job_.first_row() + rows_.size(); ++row) {
      if (column.state(row) != State::value) continue;
      known->second = find_value(members_of(record_of(row)), job_.table().schema[id].name);
      break;
    }
    return known->second;
  }

  std::string value_like(std::string_view model, const std::string& text) {
    if (text.empty()) return "null";
    if (model.starts_with('[')) {
      if (text.starts_with('[') && validator_.parse(text).error() == simdjson::SUCCESS) return text;
    } else if (!model.empty() && !model.starts_with('"')) {
      std::string word = text;
      std::ranges::replace(word, job_.request.options.decimal.value_or('.'), '.');
      if (is_json_number(word) || word == "true" || word == "false") return word;
    }
    std::string quoted;
    append_json_string(quoted, text);
    return quoted;
  }

  void edit_record(const JsonRecord& record, std::span<Edit* const> edits) {
    const std::vector<Member> members = members_of(record);
    const bool spaced = text_of(record).find("\": ") != std::string_view::npos;
    const std::size_t last = before_space(record.end - 1);
    bool is_empty = last == record.begin + 1;
    for (Edit* edit : edits) {
      if (job_.refuse_namesake(*edit) || !splices_.can_hold(*edit)) continue;
      const std::string& name = job_.table().schema[*edit->column].name;
      const State state = job_.table().columns[*edit->column]->state(edit->row);
      const std::string_view old = find_value(members, name);
      std::string value = value_like(state == State::value ? old : usual_value(*edit->column), edit->text);
      if (old == "{") {
        edit->refusal = "the record holds an object there";
      } else if (!old.empty()) {
        const auto begin = static_cast<std::size_t>(old.data() - text_.data());
        splices_.replace(begin, begin + old.size(), std::move(value));
      } else if (state != State::null || name.find('.') != std::string::npos) {
        edit->refusal = "the record has no member of that name";
      } else {
        std::string member = std::exchange(is_empty, false) ? "" : spaced ? ", " : ",";
        append_json_string(member, name);
        splices_.replace(last, last, member + (spaced ? ": " : ":") + value);
      }
    }
  }

  std::size_t past_space(std::size_t at) const {
    while (at < text_.size() && ascii::is_space(text_[at])) ++at;
    return at;
  }
  std::size_t before_space(std::size_t at) const {
    while (at > 0 && ascii::is_space(text_[at - 1])) --at;
    return at;
  }
  std::size_t next_item(std::size_t end) const {
    end = past_space(end);
    return text_.substr(end).starts_with(',') ? past_space(end + 1) : end;
  }

  void remove(std::size_t begin, std::size_t end) {
    if (!text_.substr(past_space(end)).starts_with(']')) return splices_.replace(begin, next_item(end), {});
    // The last item of a list takes the comma before it along.
    begin = before_space(begin);
    splices_.replace(text_.substr(0, begin).ends_with(',') ? begin - 1 : begin, end, {});
  }

  const FileJob& job_;
  Splices splices_;
  Buffer<char> bytes_;
  std::string_view text_;
  Buffer<JsonRecord> rows_;
  json::parser parser_;
  simdjson::dom::parser validator_;
  std::map<ColumnId, std::string_view> usual_values_;
};

}  // namespace

bool rewrite_json(const FileJob& job, bool lines) {
  if (!job.request.spec.column_names.empty()) throw NotRewritable("the source statement renames its JSON members");
  return JsonEditor(job, lines).run();
}

}  // namespace limno::rewrite
