#pragma once

#include <termios.h>

#include <optional>
#include <string>

namespace wattle::cli {

/// The terminal's second screen, with keys read as they are pressed. The first comes back with the
/// destructor.
class Screen {
 public:
  /// Whether standard output is a terminal that can do this.
  static bool is_possible();

  Screen() { enter(); }
  Screen(const Screen&) = delete;
  ~Screen() { leave(); }

  static std::size_t rows();
  /// Replaces what is shown. What does not fit is cut off.
  static void show(std::string_view text);
  /// To poll; negative if no keys can come.
  [[nodiscard]] int keys() const;
  /// It never waits.
  std::optional<char> take_key();
  /// Hands the terminal back to the shell, as Ctrl-Z does, and returns when the process goes on.
  void suspend();

 private:
  void enter();
  void leave();

  std::optional<termios> original_;
  bool input_ended_ = false;
};

}  // namespace wattle::cli
