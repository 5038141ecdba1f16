#include "cli/text_argument.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::cli {
namespace {

constexpr Bytes most_text = 1_MiB;

// Not through /dev/stdin, which cannot be opened if it is a socket, or another user's pipe as under sudo.
Result<std::string> read_standard_input() {
  constexpr const char* what = "cannot read standard input";
  std::string bytes;
  std::array<char, 16'384> buffer{};
  while (const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) return fail(what, errno_text(errno));
    if (count > 0) bytes.append(buffer.data(), count);
    if (std::ssize(bytes) > most_text.value)
      return fail(what, "it is larger than " + to_text(most_text), "check that it is the right file");
  }
  return bytes;
}

}  // namespace

Result<NamedText> read_text_argument(const std::string& file) {
  auto text = file == "-" ? read_standard_input().and_then(platform::decode_text)
                          : platform::read_text_file(file, most_text);
  if (!text) return fail(text.error());
  return NamedText{file == "-" ? "<stdin>" : file, std::move(*text)};
}

}  // namespace wattle::cli
