#include "runtime/cpu/host_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "runtime/backend.h"
#include "runtime/cpu/spare_pages.h"
#include "runtime/errors.h"
#include "runtime/os/os.h"

namespace lockstep::runtime {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// AddressSanitizer sees the bounds of heap blocks only.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kSmallestMapping = std::size_t{1} << 30;
#else
constexpr std::size_t kSmallestMapping = kHugePage;
#endif

void* map_on_huge_page_boundary(std::size_t bytes) {
  void* mapping =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(mapping);
  const std::size_t lead = round_up(address, kHugePage) - address;
  std::byte* start = static_cast<std::byte*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(start + bytes, kHugePage - lead);
  ask_for_huge_pages(start, bytes);
  return start;
}

// As many spare pages go, so that keeping them does not raise the peak.
void* map_in_place_of_spares(std::size_t bytes) {
  SparePages& spare = SparePages::of_process();
  spare.release(bytes);
  if (void* const pages = map_on_huge_page_boundary(bytes)) return pages;
  spare.release(~std::size_t{0});
  return map_on_huge_page_boundary(bytes);
}

}  // namespace

void ask_for_huge_pages(void* memory, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  const std::uintptr_t first = round_up(address, kHugePage);
  const std::uintptr_t end = (address + bytes) / kHugePage * kHugePage;
  if (first < end) os::advise_huge_pages(reinterpret_cast<void*>(first), end - first);
}

HostPages::HostPages(std::size_t bytes) : size_(bytes) {
  if (bytes == 0) return;
  if (bytes >= kSmallestMapping) {
    data_ = map_in_place_of_spares(round_up(bytes, kHugePage));
  } else {
    data_ = std::aligned_alloc(kCacheLine, round_up(bytes, kCacheLine));
    if (data_ != nullptr) std::memset(data_, 0, bytes);
  }
  if (data_ == nullptr) {
    throw_error(ErrorKind::OutOfMemory, "cannot allocate {} bytes of host memory", bytes);
  }
}

HostPages HostPages::recycled(std::size_t bytes) {
  HostPages pages;
  if (bytes >= kSmallestMapping) {
    pages.data_ = SparePages::of_process().take(round_up(bytes, kHugePage));
  }
  if (pages.data_ == nullptr) pages = HostPages(bytes);
#ifdef __SANITIZE_ADDRESS__
  // So that tests fail on a result that counts on zeros.
  std::fill_n(pages.data(), bytes, std::byte{0xA5});
#endif
  pages.size_ = bytes;
  pages.is_recycled_ = true;
  return pages;
}

HostPages::~HostPages() {
  if (size_ < kSmallestMapping) {
    std::free(data_);
  } else if (is_recycled_) {
    SparePages::of_process().give_back(data_, round_up(size_, kHugePage));
  } else {
    munmap(data_, round_up(size_, kHugePage));
  }
}

}  // namespace lockstep::runtime
