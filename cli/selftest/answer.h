#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lockstep::cli::selftest {

// All that one check computed on one device, as named arrays of bits.
class Answer {
 public:
  template <class Array>
  void add(const std::string& name, const Array& elements) {
    add_bytes(name, std::as_bytes(std::span(elements)), sizeof(elements[0]));
  }

  void add_number(const std::string& name, std::uint64_t number) {
    add(name, std::span(&number, 1));
  }

  // For what may change between releases, such as a web page: the digest leaves it out.
  void add_unpinned(const std::string& name, const std::string& text) {
    add(name, text);
    parts_.back().is_pinned = false;
  }

  std::uint64_t digest() const;

  // In words, for the report. Nothing if the two are equal.
  std::optional<std::string> first_difference(const Answer& on_cpu) const;

 private:
  struct Part {
    std::string name;
    std::string bytes;
    std::size_t element_bytes;
    bool is_pinned = true;
  };

  void add_bytes(const std::string& name, std::span<const std::byte> bytes,
                 std::size_t element_bytes);

  std::vector<Part> parts_;
};

}  // namespace lockstep::cli::selftest
