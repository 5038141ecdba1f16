#include "cli/raw_terminal.hpp"

#include <unistd.h>

namespace wattle::cli {

RawTerminal::RawTerminal() {
  ::tcgetattr(STDIN_FILENO, &before_);
  termios raw = before_;
  ::cfmakeraw(&raw);
  ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

RawTerminal::~RawTerminal() { ::tcsetattr(STDIN_FILENO, TCSADRAIN, &before_); }

}  // namespace wattle::cli
