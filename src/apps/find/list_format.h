#pragma once

#include "algorithms/lines/source.h"
#include "lockstep/find.h"

namespace lockstep::finding {

// Looks at the start of a path list, skips its byte order mark, and returns its separator. Throws
// if the list is not in a form that can be read.
char open_path_list(lines::Source& list, ListFormat format);

}  // namespace lockstep::finding
