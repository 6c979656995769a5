#include "selftest/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "selftest/inputs.h"

namespace lockstep::cli::selftest {
namespace {

// Up to eight bytes, with zeros past the end.
std::uint64_t bits_at(const std::string& bytes, std::size_t start, std::size_t count) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[start], std::min(count, bytes.size() - start));
  return bits;
}

}  // namespace

void Answer::add_bytes(const std::string& name, std::span<const std::byte> bytes,
                       std::size_t element_bytes) {
  const auto* first = reinterpret_cast<const char*>(bytes.data());
  parts_.push_back({name, std::string(first, first + bytes.size()), element_bytes});
}

std::uint64_t Answer::digest() const {
  std::uint64_t digest = 0;
  for (const Part& part : parts_) {
    if (!part.is_pinned) continue;
    digest = Random(digest ^ part.bytes.size()).next();
    for (std::size_t start = 0; start < part.bytes.size(); start += 8) {
      digest = Random(digest ^ bits_at(part.bytes, start, 8)).next();
    }
  }
  return digest;
}

std::optional<std::string> Answer::first_difference(const Answer& on_cpu) const {
  for (std::size_t i = 0; i < std::min(parts_.size(), on_cpu.parts_.size()); ++i) {
    const Part& own = parts_[i];
    const std::string& expected = on_cpu.parts_[i].bytes;
    if (own.bytes == expected) continue;
    const std::size_t width = own.element_bytes;
    const auto same_bytes = static_cast<std::size_t>(
        std::ranges::mismatch(own.bytes, expected).in1 - own.bytes.begin());
    if (same_bytes == std::min(own.bytes.size(), expected.size())) {
      return fmt::format("{}: it has {} elements, but the CPU's has {}", own.name,
                         own.bytes.size() / width, expected.size() / width);
    }
    const std::size_t index = same_bytes / width;
    return fmt::format("{}: element {} of {} is {:#x}, but the CPU's is {:#x}", own.name, index,
                       own.bytes.size() / width, bits_at(own.bytes, index * width, width),
                       bits_at(expected, index * width, width));
  }
  if (parts_.size() == on_cpu.parts_.size()) return std::nullopt;
  return fmt::format("it gave {} arrays, but the CPU gave {}", parts_.size(), on_cpu.parts_.size());
}

}  // namespace lockstep::cli::selftest
