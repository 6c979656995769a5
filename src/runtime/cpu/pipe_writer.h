#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string_view>

#include "runtime/cpu/host_pages.h"

namespace lockstep::runtime {

// Stands in for `write`. Once much has gone into a pipe, it hands over whole pages instead, which
// takes less than half the time. A reader may pass those pages on, so none is ever used twice.
class PipeWriter {
 public:
  explicit PipeWriter(int descriptor) : descriptor_(descriptor) {}

  ssize_t write(std::string_view bytes);

 private:
  bool has_fresh_pages();

  int descriptor_;
  std::size_t offered_ = 0;
  bool gives_pages_ = false;
  HostPages pages_;
  std::size_t used_ = 0;
};

}  // namespace lockstep::runtime
