#include "cli/join/token_input.hpp"

#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "platform/files.hpp"

namespace wattle::cli {
namespace {

// Not through /dev/stdin, which cannot be opened when ssh has made it a socket.
Result<std::string> read_input(bool one_line) {
  constexpr const char* what = "cannot read the join token";
  std::string text;
  std::array<char, 4096> buffer{};
  while (!one_line || trimmed(text).empty()) {
    const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return fail(what, errno_text(errno));
    if (count > 0) text.append(buffer.data(), count);
    if (std::ssize(text) > platform::most_token_bytes.value)
      return fail(what, "far too much came in", "pipe in only what `wattle host add` prints");
  }
  return text;
}

Result<std::string> ask_unseen(const termios& usual) {
  termios unseen = usual;
  unseen.c_lflag &= ~tcflag_t{ECHO};
  ::tcsetattr(STDIN_FILENO, TCSANOW, &unseen);
  fmt::print(stderr, "Paste the token from `wattle host add` (it will not show): ");
  auto text = read_input(true);
  // The rest of a token that was broken into lines must not reach the shell.
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
  fmt::print(stderr, "\n");
  return text;
}

}  // namespace

Result<platform::JoinToken> read_token(const std::string& file) {
  constexpr std::size_t shortest_token = 90;
  const std::string_view word = trimmed(file);
  std::error_code ignored;
  const bool is_token = word.starts_with("wattle") && word.size() > 7 && word[7] == '-' &&
                        (word.size() >= shortest_token || word.find('.') == std::string_view::npos);
  if (is_token && !std::filesystem::exists(file, ignored)) {
    return fail(
        "a token is not taken as an argument", "other users and the shell's history would see it",
        "pipe it in, or name a file that holds it; `wattle host add NAME --rejoin` replaces this one");
  }
  if (!file.empty() && file != "-") return platform::read_token_file(file);
  termios usual{};
  const bool is_terminal = ::tcgetattr(STDIN_FILENO, &usual) == 0;
  return (is_terminal ? ask_unseen(usual) : read_input(false))
      .and_then(platform::decode_text)
      .and_then([](const std::string& text) { return platform::parse_token(text); });
}

}  // namespace wattle::cli
