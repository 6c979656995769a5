#include "find/picker.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "find/live_search.h"
#include "find/terminal.h"

namespace lockstep::cli {
namespace {

constexpr int kHeaderRows = 2;
constexpr int kMargin = 2;
// More are ranked when the selection comes near the end of these.
constexpr std::size_t kFirstLimit = 128;

// The typed text. Blanks separate its words, unless a backslash precedes them.
class Prompt {
 public:
  explicit Prompt(const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      if (!text_.empty()) text_ += ' ';
      for (const char byte : word) text_ += byte == ' ' ? std::string("\\ ") : std::string{byte};
    }
    cursor_ = text_.size();
  }

  const std::string& text() const { return text_; }
  std::size_t cursor() const { return cursor_; }

  std::vector<std::string> words() const {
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

  void edit(const Key& key) {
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

 private:
  void move_to(std::size_t cursor) { cursor_ = cursor; }
  void erase(std::size_t begin, std::size_t end) {
    text_.erase(begin, end - begin);
    cursor_ = begin;
  }

  std::string text_;
  std::size_t cursor_;
};

int width_of(std::span<const Glyph> glyphs) {
  int width = 0;
  for (const Glyph& glyph : glyphs) width += glyph.width;
  return width;
}

// Cuts from the front, so that the glyphs before `end` fit. A path's end says the most.
std::vector<Glyph> fitted(std::vector<Glyph> glyphs, std::size_t end, int room) {
  int excess = width_of(std::span(glyphs).first(end)) - room;
  if (excess <= 0 || end == 0) return glyphs;
  std::size_t cut = 0;
  for (++excess; excess > 0 && cut < end; ++cut) excess -= glyphs[cut].width;
  glyphs.erase(glyphs.begin(), glyphs.begin() + static_cast<std::ptrdiff_t>(cut) - 1);
  glyphs.front() = {"…", 1, glyphs.front().source};
  return glyphs;
}

class Picker {
 public:
  Picker(const PathIndex& index, const std::vector<std::string>& words,
         const QueryMaker& make_query)
      : index_(index), make_query_(make_query), prompt_(words), search_(index, Terminal::wake) {}

  std::optional<std::string> run() {
    search(kFirstLimit);
    for (;;) {
      for (std::optional<Key> key; !has_chosen_ && (key = terminal_.next_key());) {
        if (key->kind == Key::Cancel) return std::nullopt;
        obey(*key);
      }
      if (std::optional<Ranking> ranking = search_.take()) {
        ranking_ = std::move(*ranking);
        is_searching_ = false;
      }
      if (!is_searching_) settle_selection();
      // Enter means the text typed before it, so it waits for that search.
      if (has_chosen_ && !is_searching_) {
        if (!ranking_.best.empty()) return ranking_.best[selected_].path;
        has_chosen_ = false;
        continue;
      }
      draw();
      terminal_.wait();
      if (has_chosen_ && is_searching_ && is_cancelled_meanwhile()) return std::nullopt;
    }
  }

 private:
  std::size_t page() const { return std::max(1, terminal_.rows() - kHeaderRows); }

  void search(std::size_t limit) {
    limit_ = std::max(limit, 2 * page());
    search_.start(make_query_(prompt_.words()), limit_);
    is_searching_ = true;
  }

  bool is_cancelled_meanwhile() {
    while (const std::optional<Key> key = terminal_.next_key()) {
      if (key->kind == Key::Cancel) return true;
    }
    return false;
  }

  void obey(const Key& key) {
    const std::size_t step = key.kind == Key::PageUp || key.kind == Key::PageDown ? page() : 1;
    if (key.kind == Key::Up || key.kind == Key::PageUp) selected_ -= std::min(selected_, step);
    if (key.kind == Key::Down || key.kind == Key::PageDown) selected_ += step;
    if (!is_searching_) settle_selection();
    has_chosen_ = key.kind == Key::Enter;

    const std::vector<std::string> words = prompt_.words();
    prompt_.edit(key);
    if (prompt_.words() == words) return;
    selected_ = 0;
    search(kFirstLimit);
  }

  void settle_selection() {
    selected_ = std::min<std::size_t>(selected_, std::max<std::uint64_t>(ranking_.total, 1) - 1);
    if (selected_ + page() > limit_ && ranking_.total > limit_) search(2 * (selected_ + page()));
  }

  int put(int row, int column, std::span<const Glyph> glyphs, Style style,
          const std::vector<bool>* matched = nullptr) {
    for (const Glyph& glyph : glyphs) {
      style.is_match = matched != nullptr && (*matched)[glyph.source];
      terminal_.put(row, column, glyph, style);
      column += glyph.width;
    }
    return column;
  }

  std::string status() const {
    if (!ranking_.problem.empty()) return ranking_.problem;
    const std::string count = fmt::format("{} of {}", ranking_.total, index_.size());
    if (is_searching_) return count + ", searching";
    return fmt::format("{} in {:.1f} ms", count, 1e3 * ranking_.seconds);
  }

  void draw() {
    terminal_.start_frame();
    const int room = terminal_.columns() - kMargin;
    put(1, kMargin, glyphs_of(status()), {.is_faint = true});
    first_shown_ = std::clamp(first_shown_, selected_ - std::min(selected_, page() - 1), selected_);
    for (std::size_t i = first_shown_; i < std::min(first_shown_ + page(), ranking_.best.size());
         ++i) {
      const int row = kHeaderRows + static_cast<int>(i - first_shown_);
      const Ranking::Match& match = ranking_.best[i];
      const std::vector<Glyph> glyphs = glyphs_of(match.path);
      const Style style{.is_selected = i == selected_};
      if (style.is_selected) put(row, 0, glyphs_of("> "), style);
      put(row, kMargin, fitted(glyphs, glyphs.size(), room), style, &match.matched_bytes);
    }

    const auto is_before_cursor = [&](const Glyph& glyph) {
      return glyph.source < prompt_.cursor();
    };
    std::vector<Glyph> typed = glyphs_of(prompt_.text());
    const std::size_t cursor = std::ranges::count_if(typed, is_before_cursor);
    typed = fitted(std::move(typed), cursor, room - 1);
    put(0, put(0, 0, glyphs_of("? "), {}), typed, {});
    const std::size_t shown_before = std::ranges::count_if(typed, is_before_cursor);
    terminal_.end_frame(0, kMargin + width_of(std::span(typed).first(shown_before)));
  }

  const PathIndex& index_;
  const QueryMaker& make_query_;
  Prompt prompt_;
  Ranking ranking_;
  std::size_t limit_ = 0;
  std::size_t selected_ = 0;
  std::size_t first_shown_ = 0;
  bool is_searching_ = false;
  bool has_chosen_ = false;
  LiveSearch search_;
  Terminal terminal_;  // After the search, so that it is restored without waiting for that.
};

}  // namespace

std::optional<std::string> pick_path(const PathIndex& index, const std::vector<std::string>& words,
                                     const QueryMaker& make_query) {
  return Picker(index, words, make_query).run();
}

}  // namespace lockstep::cli
