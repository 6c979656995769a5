#pragma once

#include <functional>
#include <string_view>

#include "apps/find/index/build/path_sorter.h"
#include "apps/find/index/format/format.h"

namespace lockstep::indexing {

// The writer's choices within the format. Results depend on none, and tests change them to show it.
struct Layout {
  u32 block_paths = 256;
  u32 filter_bits = 14;
  std::size_t sort_chunk_bytes = std::size_t{32} << 20;
};

// Gives `append` a whole file, but with zeros for its header, which is returned.
Header write_index(const Device& device, PathSorter& paths, std::string_view recipe,
                   const Layout& layout, const std::function<void(std::string_view)>& append);

}  // namespace lockstep::indexing
