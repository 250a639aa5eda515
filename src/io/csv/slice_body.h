#pragma once

#include "io/csv/layout.h"
#include "io/file_slice.h"

namespace limno::csv {

// The bytes of a slice of the rows below the header. It starts with a line that looks like the start of a record;
// only reading the slice before it shows whether it is one.
FilePtr slice_of_body(const FilePtr& file, const Layout& layout, Slice slice);

}  // namespace limno::csv
