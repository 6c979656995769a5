#pragma once

#include <unistd.h>

#include <string>
#include <system_error>
#include <utility>

namespace lockstep::runtime {

// Owns a file descriptor. A negative one stands for none, or for AT_FDCWD.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

inline std::string describe_errno(int number) { return std::generic_category().message(number); }

}  // namespace lockstep::runtime
