#include "find/picker.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <span>

#include "find/live_search.h"
#include "find/prompt.h"
#include "find/terminal.h"

namespace lockstep::cli {
namespace {

constexpr int kHeaderRows = 2;
constexpr int kMargin = 2;
// More are ranked when the selection comes near the end of these.
constexpr std::size_t kFirstLimit = 128;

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
  Picker(GrowingIndex& paths, std::string text, bool is_fuzzy, const QueryMaker& make_query)
      : make_query_(make_query),
        prompt_(std::move(text)),
        is_fuzzy_(is_fuzzy),
        search_(paths, Terminal::wake) {}

  std::vector<std::string> run() {
    search(kFirstLimit);
    for (;;) {
      while (std::optional<Key> key = terminal_.next_key()) {
        if (key->kind == Key::Cancel) return {};
        keys_.push_back(std::move(*key));
      }
      // Keys come before a refresh, so that they act on what is on the screen.
      if (obey_keys()) return chosen_paths();
      if (std::optional<Ranking> ranking = search_.take()) show(std::move(*ranking));
      if (obey_keys()) return chosen_paths();
      draw();
      terminal_.wait();
    }
  }

 private:
  std::size_t page() const { return std::max(1, terminal_.rows() - kHeaderRows); }

  std::vector<std::string> patterns() const {
    // A fuzzy pattern is split by the query, which leaves other backslashes alone.
    return is_fuzzy_ ? std::vector{prompt_.text()} : prompt_.words();
  }

  void search(std::size_t limit) {
    limit_ = std::max(limit, 2 * page());
    search_.start(make_query_(patterns(), is_fuzzy_), limit_);
    is_searching_ = true;
  }

  // As more paths arrive, a selection that the user has moved stays on its path.
  void show(Ranking ranking) {
    if (!is_searching_ && selected_ != 0) {
      const auto same =
          std::ranges::find(ranking.best, ranking_.best[selected_].path, &Ranking::Match::path);
      if (same != ranking.best.end()) selected_ = same - ranking.best.begin();
    }
    ranking_ = std::move(ranking);
    is_searching_ = false;
    settle_selection();
  }

  // Returns true once Enter has chosen.
  bool obey_keys() {
    for (; !keys_.empty(); keys_.pop_front()) {
      const Key& key = keys_.front();
      // These mean the text typed before them, so they wait for that search.
      const bool picks =
          key.kind == Key::Enter || key.kind == Key::MarkDown || key.kind == Key::MarkUp;
      if (picks && is_searching_) return false;
      if (key.kind == Key::Enter && !(marked_.empty() && ranking_.best.empty())) return true;
      if (picks && !ranking_.best.empty()) toggle_mark(ranking_.best[selected_].path);
      move_selection(key);
      edit(key);
    }
    return false;
  }

  void toggle_mark(const std::string& path) {
    if (std::erase(marked_, path) == 0) marked_.push_back(path);
  }

  std::vector<std::string> chosen_paths() const {
    return marked_.empty() ? std::vector{ranking_.best[selected_].path} : marked_;
  }

  void move_selection(const Key& key) {
    const std::size_t step = key.kind == Key::PageUp || key.kind == Key::PageDown ? page() : 1;
    if (key.kind == Key::Up || key.kind == Key::PageUp || key.kind == Key::MarkUp) {
      selected_ -= std::min(selected_, step);
    }
    if (key.kind == Key::Down || key.kind == Key::PageDown || key.kind == Key::MarkDown) {
      selected_ += step;
    }
    if (!is_searching_) settle_selection();
  }

  void edit(const Key& key) {
    const std::vector<std::string> words = prompt_.words();
    prompt_.edit(key);
    if (key.kind == Key::SwitchFuzzy) {
      is_fuzzy_ = !is_fuzzy_;
    } else if (prompt_.words() == words) {
      return;
    }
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
    std::string text = fmt::format("{} of {}", ranking_.total, ranking_.searched);
    text += is_searching_           ? ", searching"
            : !ranking_.is_complete ? ", reading"
                                    : fmt::format(" in {:.1f} ms", 1e3 * ranking_.seconds);
    if (!marked_.empty()) text += fmt::format(", {} marked", marked_.size());
    return text;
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
      const bool is_marked = std::ranges::find(marked_, match.path) != marked_.end();
      put(row, 0, glyphs_of(std::string{style.is_selected ? '>' : ' ', is_marked ? '*' : ' '}),
          style);
      put(row, kMargin, fitted(glyphs, glyphs.size(), room), style, &match.matched_bytes);
    }

    const auto is_before_cursor = [&](const Glyph& glyph) {
      return glyph.source < prompt_.cursor();
    };
    std::vector<Glyph> typed = glyphs_of(prompt_.text());
    const std::size_t cursor = std::ranges::count_if(typed, is_before_cursor);
    typed = fitted(std::move(typed), cursor, room - 1);
    put(0, put(0, 0, glyphs_of(is_fuzzy_ ? "~ " : "? "), {}), typed, {});
    const std::size_t shown_before = std::ranges::count_if(typed, is_before_cursor);
    terminal_.end_frame(0, kMargin + width_of(std::span(typed).first(shown_before)));
  }

  const QueryMaker& make_query_;
  Prompt prompt_;
  bool is_fuzzy_;
  std::deque<Key> keys_;  // Typed, and not yet obeyed.
  Ranking ranking_;
  std::vector<std::string> marked_;
  std::size_t limit_ = 0;
  std::size_t selected_ = 0;
  std::size_t first_shown_ = 0;
  bool is_searching_ = false;
  LiveSearch search_;
  Terminal terminal_;  // After the search, so that it is restored without waiting for that.
};

}  // namespace

std::vector<std::string> pick_paths(GrowingIndex& paths, const std::vector<std::string>& patterns,
                                    bool is_fuzzy, const QueryMaker& make_query) {
  std::string text =
      is_fuzzy ? fmt::format("{}", fmt::join(patterns, " ")) : Prompt::spell(patterns);
  return Picker(paths, std::move(text), is_fuzzy, make_query).run();
}

}  // namespace lockstep::cli
