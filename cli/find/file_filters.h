// Reads the sizes and times that `lockstep find` filters by. They are spelled as for fd.
#pragma once

#include <string>

#include "lockstep/find.h"

namespace lockstep::cli {

// Narrows the query's sizes by one such as +10M (at least), -4ki (at most) or 512b.
void add_size_filter(const std::string& text, PathQuery& query);

// A time ago, such as 2d or 1h30min; a local date, with or without its time; or @SECONDS.
FileTime parse_file_time(const char* option, const std::string& text);

}  // namespace lockstep::cli
