#pragma once

#include <cstdint>
#include <set>

namespace lockstep::indexing {

// The device numbers of mounted file systems, such as /proc, whose files the kernel makes up.
std::set<std::uint64_t> pseudo_file_systems();

}  // namespace lockstep::indexing
