#pragma once

#include <string>
#include <vector>

#include "find/terminal.h"

namespace lockstep::cli {

// The typed text. Blanks separate its words, unless a backslash precedes them.
class Prompt {
 public:
  explicit Prompt(std::string text) : text_(std::move(text)), cursor_(text_.size()) {}

  // The text that has these words.
  static std::string spell(const std::vector<std::string>& words);

  const std::string& text() const { return text_; }
  std::size_t cursor() const { return cursor_; }
  std::vector<std::string> words() const;

  void edit(const Key& key);

 private:
  void move_to(std::size_t cursor) { cursor_ = cursor; }
  void erase(std::size_t begin, std::size_t end) {
    text_.erase(begin, end - begin);
    cursor_ = begin;
  }

  std::string text_;
  std::size_t cursor_;
};

}  // namespace lockstep::cli
