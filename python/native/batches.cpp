#include "batches.h"

#include <cerrno>
#include <deque>
#include <vector>

#include "job.h"
#include "streams.h"

namespace limno::python {
namespace {

template <typename Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

// Keeps what a struct points to, for as long as the store.
template <typename Item>
class Lists {
 public:
  std::vector<Item>& add() { return lists_.emplace_back(); }

 private:
  std::deque<std::vector<Item>> lists_;
};

}  // namespace

struct Batches::Store {
  Owned<ArrowSchema> schema;
  std::deque<Owned<ArrowArray>> arrays;

  // The parts of batches that came from Python's bytes, and so have no producer to release them.
  std::deque<ArrowSchema> fields;
  std::deque<ArrowArray> columns;
  std::deque<std::string> names;
  Lists<ArrowSchema*> field_lists;
  Lists<ArrowArray*> column_lists;
  Lists<const void*> buffer_lists;
  Lists<char> bytes;
};

namespace {

using StorePtr = std::shared_ptr<const Batches::Store>;

// Copies the tree of structs and shares the buffers. Each node holds the store, since a consumer may move it away.
template <typename Struct>
void share(const Struct& original, const StorePtr& store, Struct& out) {
  struct Node {
    StorePtr store;
    std::deque<Owned<Struct>> parts;
    std::vector<Struct*> children;
  };
  auto node = std::make_unique<Node>(store);
  const auto shared = [&](const Struct& part) {
    Struct& copy = node->parts.emplace_back();
    share(part, store, copy);
    return &copy;
  };
  for (std::int64_t i = 0; i < original.n_children; ++i) node->children.push_back(shared(*original.children[i]));
  Struct* const dictionary = original.dictionary != nullptr ? shared(*original.dictionary) : nullptr;
  out = original;
  out.children = node->children.data();
  out.dictionary = dictionary;
  out.private_data = node.release();
  out.release = [](Struct* self) {
    delete static_cast<Node*>(self->private_data);
    self->release = nullptr;
  };
}

struct Reader {
  StorePtr store;
  std::size_t next = 0;
};

template <typename Step>
int read_step(ArrowArrayStream* stream, Step step) noexcept {
  try {
    step(*static_cast<Reader*>(stream->private_data));
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

void throw_if_failed(int code, ArrowArrayStream& stream) {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  if (code == 0) return;
  const char* const why = stream.get_last_error(&stream);
  PyErr_Format(PyExc_OSError, "%s", why != nullptr ? why : "the Arrow stream failed");
  throw nb::python_error();
}

// Of the types that Limno writes.
std::size_t bits_of_a_value(std::string_view format) {
  if (format == "b") return 1;
  if (format == "tdD") return 32;
  if (format.starts_with("d:")) return 128;
  if (format == "l" || format == "g" || format.starts_with('t')) return 64;
  throw nb::type_error("a column's type is none that Limno writes");
}

nb::list buffers_of(const ArrowArray& column, std::string_view format) {
  const auto rows = static_cast<std::size_t>(column.length);
  nb::list buffers;
  const auto add = [&](std::size_t index, std::size_t size) {
    buffers.append(column.buffers[index] != nullptr ? nb::bytes(column.buffers[index], size) : nb::bytes(""));
  };
  add(0, column.null_count == 0 ? 0 : (rows + 7) / 8);
  if (format == "U") {
    add(1, (rows + 1) * sizeof(std::int64_t));
    add(2, static_cast<const std::int64_t*>(column.buffers[1])[rows]);
  } else {
    add(1, (rows * bits_of_a_value(format) + 7) / 8);
  }
  return buffers;
}

void add_column(nb::handle column, std::int64_t rows, Batches::Store& store) {
  auto& pointers = store.buffer_lists.add();
  for (const nb::handle buffer : column[1]) {
    const std::string_view bytes = view_of(nb::cast<nb::bytes>(buffer));
    auto& copy = store.bytes.add();
    copy.reserve(bytes.size() + 1);  // only the bitmap of nulls may be a null pointer
    copy.assign(bytes.begin(), bytes.end());
    pointers.push_back(pointers.empty() && bytes.empty() ? nullptr : copy.data());
  }
  store.columns.push_back({.length = rows,
                           .null_count = nb::cast<std::int64_t>(column[0]),
                           .n_buffers = std::ssize(pointers),
                           .buffers = pointers.data()});
}

}  // namespace

Batches::Batches(ArrowArrayStream& stream) {
  Owned<ArrowArrayStream> taken;
  static_cast<ArrowArrayStream&>(taken) = std::exchange(stream, {});
  const auto store = std::make_shared<Store>();
  throw_if_failed(without_gil([&] { return taken.get_schema(&taken, &store->schema); }), taken);
  do {
    ArrowArray& array = store->arrays.emplace_back();
    throw_if_failed(without_gil([&] { return taken.get_next(&taken, &array); }), taken);
  } while (store->arrays.back().release != nullptr);
  store->arrays.pop_back();
  store_ = store;
}

Batches::Batches(const nb::list& fields, const nb::list& batches) {
  const auto store = std::make_shared<Store>();
  const auto kept = [&](nb::handle text) { return store->names.emplace_back(nb::cast<std::string>(text)).c_str(); };
  auto& children = store->field_lists.add();
  for (const nb::handle field : fields) {
    store->fields.push_back({.format = kept(field[1]), .name = kept(field[0]), .flags = ARROW_FLAG_NULLABLE});
    children.push_back(&store->fields.back());
  }
  static_cast<ArrowSchema&>(store->schema) = {
      .format = "+s", .name = "", .n_children = std::ssize(children), .children = children.data()};
  for (const nb::handle batch : batches) {
    const auto rows = nb::cast<std::int64_t>(batch[0]);
    auto& columns = store->column_lists.add();
    for (const nb::handle column : batch[1]) {
      add_column(column, rows, *store);
      columns.push_back(&store->columns.back());
    }
    auto& no_nulls = store->buffer_lists.add();
    no_nulls.push_back(nullptr);
    static_cast<ArrowArray&>(store->arrays.emplace_back()) = {.length = rows,
                                                              .n_buffers = 1,
                                                              .n_children = std::ssize(columns),
                                                              .buffers = no_nulls.data(),
                                                              .children = columns.data()};
  }
  store_ = store;
}

void Batches::open(ArrowArrayStream& out) const {
  out.private_data = new Reader{store_};
  out.get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    return read_step(self,
                     [&](const Reader& reader) { share<ArrowSchema>(reader.store->schema, reader.store, *schema); });
  };
  out.get_next = [](ArrowArrayStream* self, ArrowArray* array) {
    return read_step(self, [&](Reader& reader) {
      *array = {};
      const auto& arrays = reader.store->arrays;
      if (reader.next < arrays.size()) share<ArrowArray>(arrays[reader.next++], reader.store, *array);
    });
  };
  out.get_last_error = [](ArrowArrayStream*) -> const char* { return "out of memory"; };
  out.release = [](ArrowArrayStream* self) {
    delete static_cast<Reader*>(self->private_data);
    self->release = nullptr;
  };
}

nb::list Batches::fields() const {
  nb::list fields;
  for (std::int64_t i = 0; i < store_->schema.n_children; ++i) {
    const ArrowSchema& field = *store_->schema.children[i];
    fields.append(nb::make_tuple(field.name != nullptr ? field.name : "", field.format));
  }
  return fields;
}

nb::list Batches::sizes() const {
  nb::list sizes;
  for (const ArrowArray& array : store_->arrays) sizes.append(array.length);
  return sizes;
}

nb::tuple Batches::buffers(std::size_t batch) const {
  const ArrowArray& array = store_->arrays.at(batch);
  nb::list columns;
  for (std::int64_t i = 0; i < array.n_children; ++i) {
    const ArrowArray& column = *array.children[i];
    if (array.offset != 0 || column.offset != 0) throw nb::type_error("a batch is a slice, which Limno never writes");
    columns.append(nb::make_tuple(column.null_count, buffers_of(column, store_->schema.children[i]->format)));
  }
  return nb::make_tuple(array.length, columns);
}

void add_batches(nb::module_& module) {
  nb::class_<Batches>(module, "Batches")
      .def(nb::init<const nb::list&, const nb::list&>())
      .def("fields", &Batches::fields)
      .def("sizes", &Batches::sizes)
      .def("buffers", &Batches::buffers)
      .def(
          "__arrow_c_stream__",
          [](const Batches& batches, nb::handle /*requested_schema*/) {
            ArrowArrayStream stream{};
            batches.open(stream);
            return to_capsule(stream);
          },
          nb::arg("requested_schema").none() = nb::none());
  module.def("read_stream", [](nb::handle capsule) {
    ArrowArrayStream stream{};
    from_capsule(capsule, stream);
    return Batches(stream);
  });
}

}  // namespace limno::python
