#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace lockstep::finding {

// RE2 over any bytes. Several threads may use it at once.
class Regex {
 public:
  explicit Regex(const std::string& re2_syntax);
  ~Regex();

  bool occurs_in(std::string_view text, bool is_known_ascii) const;
  // The part of `text` that matches first, or an empty one. No match spans a stray byte.
  std::string_view first_match(std::string_view text) const;

 private:
  struct Copies;
  std::unique_ptr<Copies> copies_;
};

}  // namespace lockstep::finding
