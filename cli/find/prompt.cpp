#include "find/prompt.h"

#include <algorithm>

namespace lockstep::cli {

std::string Prompt::spell(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    for (const char byte : word) text += byte == ' ' ? std::string("\\ ") : std::string{byte};
  }
  return text;
}

std::vector<std::string> Prompt::words() const {
  std::vector<std::string> found(1);
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == ' ') {
      found.emplace_back();
      continue;
    }
    if (text_[i] == '\\' && i + 1 < text_.size() && text_[++i] != ' ') found.back() += '\\';
    found.back() += text_[i];
  }
  std::erase(found, "");
  return found;
}

void Prompt::edit(const Key& key) {
  std::size_t before = 0;
  std::size_t after = text_.size();
  for (const Glyph& glyph : glyphs_of(text_)) {
    if (glyph.source < cursor_) before = glyph.source;
    if (glyph.source > cursor_) after = std::min(after, glyph.source);
  }
  const std::string_view left = std::string_view(text_).substr(0, cursor_);
  switch (key.kind) {
    case Key::Text:
      text_.insert(cursor_, key.text);
      return move_to(cursor_ + key.text.size());
    case Key::Left:
      return move_to(before);
    case Key::Right:
      return move_to(after);
    case Key::Home:
      return move_to(0);
    case Key::End:
      return move_to(text_.size());
    case Key::Backspace:
      return erase(before, cursor_);
    case Key::Delete:
      return erase(cursor_, after);
    case Key::DeleteWord:
      return erase(left.rfind(' ', left.find_last_not_of(' ')) + 1, cursor_);
    case Key::DeleteLine:
      return erase(0, cursor_);
    default:
      return;
  }
}

}  // namespace lockstep::cli
