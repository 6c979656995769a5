// Debian has no static fmt. This file keeps its inline functions, and so defines all of libfmt.so.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
