#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"
#include "platform/fd.hpp"

namespace wattle::platform {

/// A child that lives on, and answers each line of its input with one of output. It shares this process's
/// standard error and its process group, so Ctrl-C ends both. Whatever it does, no call outlasts its time
/// limit or raises SIGPIPE.
class Coprocess {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  struct Reply {
    enum class Kind {
      line,
      closed,  ///< It exited, or closed its output.
      timed_out,
      too_long,
    };

    Kind kind = Kind::line;
    std::string text;  ///< Without its newline. Unless it is a `line`, what there was of one.
  };

  /// No shell reads `argv`, which must not be empty. The error is an `errno`.
  static tl::expected<std::unique_ptr<Coprocess>, int> start(const std::vector<std::string>& argv);
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;
  /// Kills it, if it still runs.
  ~Coprocess();

  /// Adds the newline.
  Reply ask(std::string line, Duration limit);
  /// For a child that takes and gives bytes of any kind, each time after their number in 8 bytes.
  Reply ask_framed(std::string_view bytes, std::size_t longest_reply, Duration limit);
  /// What it has written past its last reply.
  [[nodiscard]] std::string_view unasked() const { return received_; }

  /// Closes its input, and returns its exit code if it ends within the limit.
  std::optional<int> finish(Duration limit);

 private:
  Coprocess() = default;

  /// `take_reply` moves a reply out of what has been received, once that is whole.
  Reply converse(std::string_view unsent, std::size_t longest, Duration limit,
                 const std::function<std::optional<std::string>()>& take_reply);
  /// Waits a moment for either pipe, moves what it can, and returns whether anything came.
  bool exchange(std::string_view& unsent, int wait_ms);
  bool has_exited();

  pid_t pid_ = 0;
  std::optional<int> exit_code_;
  Fd input_;
  Fd input_reader_;  ///< Never read. While a pipe has a reader, writing to it raises no SIGPIPE.
  Fd output_;
  std::string received_;
};

}  // namespace wattle::platform
