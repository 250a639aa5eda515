#include "cluster/wire.h"

#include <memory>

namespace limno::cluster {

void WireWriter::write(const Type& type) { put(type.kind, type.scale); }
void WireReader::read(Type& type) { (*this)(type.kind, type.scale); }

void WireWriter::write(const Value& value) { put(value.type, value.state, value.units, value.real, value.text); }
void WireReader::read(Value& value) { (*this)(value.type, value.state, value.units, value.real, value.text); }

void WireWriter::write(const Diagnostic& diagnostic) {
  const SourceRange& where = diagnostic.where;
  put(diagnostic.code, diagnostic.message, diagnostic.hint, where.file != nullptr);
  if (where.file) put(where.file->name, where.file->text, where.begin, where.end);
}

void WireReader::read(Diagnostic& diagnostic) {
  (*this)(diagnostic.code, diagnostic.message, diagnostic.hint);
  diagnostic.where = {};
  if (!get<bool>()) return;
  SourceText file;
  (*this)(file.name, file.text, diagnostic.where.begin, diagnostic.where.end);
  diagnostic.where.file = std::make_shared<SourceText>(std::move(file));
}

void WireReader::cut_short() {
  throw Error({.code = "internal",
               .message = "a record that passed between the cluster's processes is cut short",
               .hint = "this is a bug in Limno; please report it"});
}

}  // namespace limno::cluster
