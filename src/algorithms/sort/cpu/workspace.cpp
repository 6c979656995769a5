#include "algorithms/sort/cpu/workspace.h"

#include <oneapi/tbb/parallel_for.h>

namespace lockstep::sorting {

void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
  if (count == 1) return body(0);
  tbb::parallel_for(std::size_t{0}, count, body, tbb::simple_partitioner());
}

}  // namespace lockstep::sorting
