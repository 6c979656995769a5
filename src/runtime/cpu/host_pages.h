#pragma once

#include <cstddef>
#include <utility>

namespace lockstep::runtime {

// Zeroed host memory, aligned to a cache line. A large block asks for huge pages, takes up memory
// only where it is touched, and goes back to the system when freed.
class HostPages {
 public:
  HostPages() = default;
  explicit HostPages(std::size_t bytes);
  HostPages(HostPages&& other) noexcept { swap(other); }
  HostPages& operator=(HostPages&& other) noexcept {
    swap(other);
    return *this;
  }
  ~HostPages();

  // For a result, whose contents may start undefined: a large one comes from the spare pages if it
  // can, and goes back to them.
  static HostPages recycled(std::size_t bytes);

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }
  std::size_t size() const { return size_; }

 private:
  void swap(HostPages& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(is_recycled_, other.is_recycled_);
  }

  void* data_ = nullptr;
  std::size_t size_ = 0;
  bool is_recycled_ = false;
};

// A hint for the whole huge pages within memory that has not been touched yet.
void ask_for_huge_pages(void* memory, std::size_t bytes);

}  // namespace lockstep::runtime
