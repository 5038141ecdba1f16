#include "cli/audit/screen.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

#include "cli/output.hpp"
#include "core/text.hpp"
#include "report/terminal.hpp"
#include "report/utf8.hpp"

namespace wattle::cli {
namespace {

// With wrapping off, a line of wide characters cannot push the others down.
constexpr std::string_view second_screen_no_cursor_no_wrap = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view wrap_cursor_first_screen = "\x1b[?7h\x1b[?25h\x1b[?1049l";
constexpr std::string_view home = "\x1b[H";
constexpr std::string_view clear_line = "\x1b[2K";
constexpr std::string_view clear_below = "\x1b[J";
constexpr unsigned short usual_rows = 24;
constexpr unsigned short usual_columns = 80;

winsize size_of_terminal() {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  if (size.ws_row == 0) size.ws_row = usual_rows;
  if (size.ws_col == 0) size.ws_col = usual_columns;
  return size;
}

}  // namespace

bool Screen::is_possible() { return report::takes_escape_codes(STDOUT_FILENO); }

void Screen::enter() {
  if (termios modes{}; ::tcgetattr(STDIN_FILENO, &modes) == 0) {
    original_ = modes;
    modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  print_now(second_screen_no_cursor_no_wrap);
}

void Screen::leave() {
  print_now(wrap_cursor_first_screen);
  if (original_) ::tcsetattr(STDIN_FILENO, TCSANOW, &*original_);
}

void Screen::suspend() {
  leave();
  std::raise(SIGSTOP);
  enter();
}

std::size_t Screen::rows() { return size_of_terminal().ws_row; }

void Screen::show(std::string_view text) {
  const winsize size = size_of_terminal();
  auto lines = split(text, '\n');
  if (lines.size() > 1 && lines.back().empty()) lines.pop_back();
  const std::size_t rows = size.ws_row;
  const std::string more = fmt::format("and {} more", lines.size() + 1 - rows);
  if (lines.size() > rows) {
    lines.resize(rows);
    lines.back() = more;
  }
  std::string frame(home);
  for (const std::string_view line : lines)
    frame.append(clear_line).append(report::first_characters(line, size.ws_col)).append("\n");
  frame.pop_back();
  print_now(frame.append(clear_below));
}

int Screen::keys() const { return original_ && !input_ended_ ? STDIN_FILENO : -1; }

std::optional<char> Screen::take_key() {
  pollfd input{.fd = keys(), .events = POLLIN};
  if (::poll(&input, 1, 0) <= 0) return std::nullopt;
  char key = 0;
  input_ended_ = ::read(STDIN_FILENO, &key, 1) != 1;
  return input_ended_ ? std::nullopt : std::optional(key);
}

}  // namespace wattle::cli
