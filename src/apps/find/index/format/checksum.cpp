#include "apps/find/index/format/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/cpu/simd_dispatch.h"

namespace lockstep::indexing {

std::uint64_t checksum_with_avx2(const char* bytes, std::size_t size);

std::uint64_t checksum_of(std::string_view bytes) {
#ifdef __x86_64__
  if (runtime::simd_level() >= runtime::SimdLevel::Avx2) {
    return checksum_with_avx2(bytes.data(), bytes.size());
  }
#endif
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace lockstep::indexing
