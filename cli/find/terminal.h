// The controlling terminal, taken over for a full screen. Standard input and output stay free.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::cli {

struct Key {
  enum Kind {
    Text,
    Up,
    Down,
    PageUp,
    PageDown,
    Left,
    Right,
    Home,
    End,
    Backspace,
    Delete,
    DeleteWord,
    DeleteLine,
    MarkDown,
    MarkUp,
    SwitchFuzzy,
    Enter,
    Cancel,
  };

  Kind kind;
  std::string text = {};
};

// One character as it is shown, with the marks that it carries.
struct Glyph {
  std::string text;
  int width;
  std::size_t source;  // Where it starts in the bytes that it shows.
};

// What could act on a terminal, or is not UTF-8, becomes an escape such as \x1B.
std::vector<Glyph> glyphs_of(std::string_view bytes);

struct Style {
  bool is_match = false;
  bool is_selected = false;
  bool is_faint = false;
};

// The terminal is restored by the destructor, and by any signal that ends or suspends the process
// and can be caught. Only one may exist.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Sleeps until a key comes, the size changes, or any thread calls `wake`.
  void wait();
  static void wake();
  std::optional<Key> next_key();

  int rows() const;
  int columns() const;

  void start_frame();
  void put(int row, int column, const Glyph& glyph, Style style);
  void end_frame(int cursor_row, int cursor_column);

 private:
  void follow_size();

  std::FILE* device_;
  void* screen_ = nullptr;
  bool has_hung_up_ = false;
};

}  // namespace lockstep::cli
