#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <string_view>

namespace lockstep::runtime {

// A file mapped for reading. If the file shrinks, touching the lost part raises SIGBUS.
class MappedFile {
 public:
  // `text` is empty if the file cannot be mapped.
  MappedFile(int descriptor, std::size_t bytes) {
    void* mapping = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    if (mapping != MAP_FAILED) text_ = {static_cast<const char*>(mapping), bytes};
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (!text_.empty()) munmap(const_cast<char*>(text_.data()), text_.size());
  }

  std::string_view text() const { return text_; }

  // A reader moving through [begin, end) lets go of the pages well behind it. That bounds resident
  // memory and shares the unmapping among threads. A page that is needed after all comes back.
  void release_behind(std::size_t begin, std::size_t end) const {
    for (std::size_t window = begin / kWindowBytes; window < end / kWindowBytes; ++window) {
      if (window == 0) continue;
      madvise(const_cast<char*>(&text_[(window - 1) * kWindowBytes]), kWindowBytes, MADV_DONTNEED);
    }
  }

 private:
  static constexpr std::size_t kWindowBytes = std::size_t{16} << 20;

  std::string_view text_;
};

}  // namespace lockstep::runtime
