#pragma once

#include <termios.h>

namespace wattle::cli {

/// While it lives, every key typed on standard input's terminal is passed on as it is, Ctrl-C too.
class RawTerminal {
 public:
  RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  ~RawTerminal();

 private:
  termios before_{};
};

}  // namespace wattle::cli
