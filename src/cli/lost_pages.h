#pragma once

namespace limno::cli {

// A mapped file that is cut short, or that the disk cannot read, raises SIGBUS. This makes that an error that names the
// file, with exit code 2.
void catch_lost_pages();

}  // namespace limno::cli
