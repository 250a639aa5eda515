#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/loaded_file.h"
#include "io/part.h"

namespace limno::mapping {

// The records of a source's JSON and XML files, as trees. They become triples only when all are read, since the type
// of a property depends on all of its values.
class Documents {
 public:
  // A place in the current record, which is the same in every record that has it.
  using Node = std::uint32_t;
  static constexpr Node root = 0;

  enum class Form : std::uint8_t {
    node,    // the object is a Node
    type,    // there is no object: `name` is the subject's class
    text,    // typed with all the values of that name, as a column is
    string,  // the same, but only dates and times are inferred
    word,    // a number or boolean of JSON, which has its own type unless another is declared
  };

  // The property `name`, unless the subject is a list within a list or an element with text of its own.
  struct Property {
    std::string_view name;
    std::uint32_t position = 0;  // rdf:_1 and so on
    bool is_content = false;     // rdf:value
  };

  explicit Documents(const ReadRequest& request);

  // For the notes and broken rows of the records that follow. It lasts until the next call.
  LoadedFile& start_file(const std::string& name);
  void start_record(std::string_view type, std::uint64_t line);
  // Takes back all that was added since, but for the record's number.
  void drop_record();

  // `step` is its part of the IRI, such as "items/2".
  Node add_node(Node parent, const Property& property, std::string_view step, std::uint64_t line);
  void add_type(Node node, std::string_view type, std::uint64_t line);
  void add_value(Node node, const Property& property, Form form, std::string_view text, std::uint64_t line);

  Source to_graph(std::vector<SourceNote> notes) &&;

 private:
  friend class DocumentMapping;

  struct Fact {
    std::uint64_t line;
    Node subject;
    std::uint32_t name;    // in `names_`
    std::uint32_t object;  // a Node, or a code in `texts_`
    std::uint32_t position;
    Form form;
    bool is_content;
  };
  struct Record {
    std::size_t first_fact, file;
  };

  void add(Node subject, const Property& property, Form form, std::uint32_t object, std::uint64_t line);

  const ReadRequest& request_;
  std::vector<LoadedFile> files_;
  std::vector<std::pair<std::string, std::string>> partitions_;  // of the last file
  Buffer<Record> records_;
  Buffer<Fact> facts_;
  DictionaryBuilder names_, paths_, texts_;
};

}  // namespace limno::mapping
