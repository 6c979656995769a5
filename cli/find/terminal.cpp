#include "find/terminal.h"

#include <fcntl.h>
#include <langinfo.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <utf8proc.h>

#include <array>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <cwchar>

#include "common/quoting.h"
#include "lockstep/error.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace lockstep::cli {
namespace {

constexpr std::array kFatalSignals = {SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2,
                                      SIGXCPU, SIGBUS, SIGSEGV, SIGABRT, SIGFPE,  SIGILL};
// The size may also have changed while the process was stopped.
constexpr std::array kWakingSignals = {SIGWINCH, SIGCONT};
constexpr int kEscapeMilliseconds = 25;
constexpr short kMatchColours = 1;

// Made beforehand, since a signal handler cannot call ncurses.
struct {
  int device = -1;
  int spare_device = -1;
  termios modes{};
  std::string leave_screen;
  std::array<struct sigaction, NSIG> earlier_actions{};
  int wake_pipe[2] = {-1, -1};
} saved;

void restore_and_pass_on(int signal_number) {
  // Another thread may still be drawing, and must not do so on the restored screen.
  dup2(open("/dev/null", O_RDWR | O_CLOEXEC), saved.device);
  [[maybe_unused]] const auto written =
      write(saved.spare_device, saved.leave_screen.data(), saved.leave_screen.size());
  tcsetattr(saved.spare_device, TCSANOW, &saved.modes);
  sigaction(signal_number, &saved.earlier_actions[signal_number], nullptr);
  raise(signal_number);
}

void catch_signal(int signal_number, void (*handler)(int)) {
  struct sigaction& earlier = saved.earlier_actions[signal_number];
  sigaction(signal_number, nullptr, &earlier);
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  if (earlier.sa_handler != SIG_IGN) sigaction(signal_number, &action, nullptr);
}

void release_signals() {
  for (const int number : kFatalSignals) sigaction(number, &saved.earlier_actions[number], nullptr);
  for (const int number : kWakingSignals)
    sigaction(number, &saved.earlier_actions[number], nullptr);
  close(saved.spare_device);
}

// Names are shown as UTF-8, whatever the locale says.
void use_utf8() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
}

constexpr wint_t control(char letter) { return letter & 0x1F; }

std::optional<Key::Kind> meaning_of(wint_t code, bool is_function_key) {
  struct Binding {
    Key::Kind kind;
    wint_t function_key;
    std::array<wint_t, 3> characters;
  };
  static constexpr Binding kBindings[] = {
      {Key::Up, KEY_UP, {control('P')}},
      {Key::Down, KEY_DOWN, {control('N')}},
      {Key::PageUp, KEY_PPAGE, {}},
      {Key::PageDown, KEY_NPAGE, {}},
      {Key::Left, KEY_LEFT, {control('B')}},
      {Key::Right, KEY_RIGHT, {control('F')}},
      {Key::Home, KEY_HOME, {control('A')}},
      {Key::End, KEY_END, {control('E')}},
      {Key::Backspace, KEY_BACKSPACE, {control('H'), 0x7F}},
      {Key::Delete, KEY_DC, {control('D')}},
      {Key::DeleteWord, 0, {control('W')}},
      {Key::DeleteLine, 0, {control('U')}},
      {Key::MarkDown, 0, {'\t'}},
      {Key::MarkUp, KEY_BTAB, {}},
      {Key::SwitchFuzzy, 0, {control('R')}},
      {Key::Enter, KEY_ENTER, {'\n', '\r'}},
      {Key::Cancel, 0, {control('['), control('C'), control('G')}}};
  if (code == 0) return std::nullopt;
  for (const Binding& binding : kBindings) {
    for (const wint_t character : binding.characters) {
      if (code == (is_function_key ? binding.function_key : character)) return binding.kind;
    }
  }
  return std::nullopt;
}

// Drops the rest of a sequence that the terminal's description lacks, or of a key with Alt.
bool skip_unknown_sequence() {
  wint_t code = 0;
  if (wget_wch(stdscr, &code) == ERR) return false;
  if (code == control('[')) return false;
  if (code != '[' && code != 'O') return true;
  while (wget_wch(stdscr, &code) == OK && code < '@') {
  }
  return true;
}

// The shell takes over as soon as any process of the job stops, so the screen is restored first.
void suspend_job() {
  endwin();
  struct sigaction stop {};
  struct sigaction earlier {};
  stop.sa_handler = SIG_DFL;
  sigaction(SIGTSTP, &stop, &earlier);
  kill(0, SIGTSTP);
  sigaction(SIGTSTP, &earlier, nullptr);
  wrefresh(stdscr);
}

}  // namespace

std::vector<Glyph> glyphs_of(std::string_view bytes) {
  std::vector<Glyph> glyphs;
  for (std::size_t at = 0, size = 0; at < bytes.size(); at += size) {
    utf8proc_int32_t code = 0;
    size = std::max<utf8proc_ssize_t>(
        1, utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&bytes[at]),
                            static_cast<utf8proc_ssize_t>(bytes.size() - at), &code));
    const std::string_view character = bytes.substr(at, size);
    const std::string escaped = code == '\t' ? "\\t" : escape_controls(character);
    if (escaped != character) {
      for (const char letter : escaped) glyphs.push_back({{letter}, 1, at});
    } else if (const int width = wcwidth(code); width > 0) {
      glyphs.push_back({escaped, width, at});
    } else if (width == 0 && !glyphs.empty()) {
      glyphs.back().text += character;
    } else {
      glyphs.push_back({"\uFFFD", 1, at});
    }
  }
  return glyphs;
}

Terminal::Terminal() : device_(std::fopen("/dev/tty", "r+e")) {
  if (device_ == nullptr) {
    throw Error(Error::Kind::Io, "--interactive needs a terminal; in a script, use --rank");
  }
  use_utf8();
  saved.device = fileno(device_);
  saved.spare_device = fcntl(saved.device, F_DUPFD_CLOEXEC, 0);
  tcgetattr(saved.device, &saved.modes);
  // It is never closed, since a search may still wake it after the terminal is restored.
  const bool has_pipe = pipe(saved.wake_pipe) == 0;
  if (has_pipe) {
    for (const int end : saved.wake_pipe) {
      fcntl(end, F_SETFD, FD_CLOEXEC);
      fcntl(end, F_SETFL, O_NONBLOCK);
    }
  }
  // Before ncurses starts, which then leaves these signals alone.
  for (const int number : kFatalSignals) catch_signal(number, restore_and_pass_on);
  for (const int number : kWakingSignals) catch_signal(number, [](int) { wake(); });
  if (has_pipe) screen_ = newterm(nullptr, device_, device_);
  if (screen_ == nullptr || tigetstr("cup") == nullptr) {
    if (screen_ != nullptr) endwin();
    release_signals();
    std::fclose(device_);
    throw Error(
        Error::Kind::Io,
        "this terminal's type is unknown or has no full screen; set TERM, such as to xterm");
  }
  for (const char* capability : {"sgr0", "cnorm", "rmkx", "rmcup"}) {
    if (const char* sequence = tigetstr(capability)) saved.leave_screen += sequence;
  }
  raw();
  noecho();
  nonl();
  keypad(stdscr, true);
  nodelay(stdscr, true);
  typeahead(-1);
  set_escdelay(kEscapeMilliseconds);
  const char* no_colour = std::getenv("NO_COLOR");
  if (has_colors() && (no_colour == nullptr || *no_colour == '\0') && start_color() == OK) {
    use_default_colors();
    init_pair(kMatchColours, COLOR_GREEN, -1);
  }
  follow_size();
}

Terminal::~Terminal() {
  endwin();
  release_signals();
  delscreen(static_cast<SCREEN*>(screen_));
  std::fclose(device_);
}

void Terminal::follow_size() {
  winsize size{};
  if (ioctl(saved.device, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) return;
  if (!is_term_resized(size.ws_row, size.ws_col)) return;
  resize_term(size.ws_row, size.ws_col);
  clearok(curscr, true);
}

void Terminal::wake() {
  const int error_number = errno;
  [[maybe_unused]] const auto written = write(saved.wake_pipe[1], "", 1);
  errno = error_number;
}

void Terminal::wait() {
  pollfd sources[] = {{saved.device, POLLIN, 0}, {saved.wake_pipe[0], POLLIN, 0}};
  poll(sources, std::size(sources), -1);
  has_hung_up_ = (sources[0].revents & (POLLHUP | POLLERR)) != 0;
  for (char bytes[64]; read(saved.wake_pipe[0], bytes, sizeof(bytes)) > 0;) {
  }
  follow_size();
}

std::optional<Key> Terminal::next_key() {
  if (has_hung_up_) return Key{Key::Cancel};
  wint_t code = 0;
  for (int status = 0; (status = wget_wch(stdscr, &code)) != ERR;) {
    const bool is_function_key = status == KEY_CODE_YES;
    if (!is_function_key && code == control('[') && skip_unknown_sequence()) continue;
    if (const auto kind = meaning_of(code, is_function_key)) return Key{*kind};
    if (is_function_key) continue;
    if (code == control('Z')) suspend_job();
    if (code < ' ') continue;
    utf8proc_uint8_t bytes[4];
    const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes);
    return Key{Key::Text, std::string(bytes, bytes + size)};
  }
  return std::nullopt;
}

int Terminal::rows() const { return getmaxy(stdscr); }

int Terminal::columns() const { return getmaxx(stdscr); }

void Terminal::start_frame() { werase(stdscr); }

void Terminal::put(int row, int column, const Glyph& glyph, Style style) {
  if (column + glyph.width > columns() || wmove(stdscr, row, column) == ERR) return;
  wattr_set(stdscr,
            (style.is_match ? A_BOLD : 0) | (style.is_selected ? A_REVERSE : 0) |
                (style.is_faint ? A_DIM : 0),
            style.is_match && COLOR_PAIRS > kMatchColours ? kMatchColours : 0, nullptr);
  waddstr(stdscr, glyph.text.c_str());
}

void Terminal::end_frame(int cursor_row, int cursor_column) {
  wmove(stdscr, cursor_row, cursor_column);
  wrefresh(stdscr);
}

}  // namespace lockstep::cli
