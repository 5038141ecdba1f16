#pragma once

// What the two ends of a checkpoint's transfer share. Only their sources include this.
//
// A question has two frames: the protocol's name, and "VERB ATTEMPT OFFSET". Its answer has four: the name,
// the question again, a status and a payload. Any question is safe to repeat, on any connection.

#include <sodium.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle::platform::checkpoint_protocol {

inline constexpr std::string_view name = "wattle-checkpoint 1";
inline constexpr Bytes chunk_size = 64_KiB;

namespace verb {
inline constexpr std::string_view describe = "describe";
inline constexpr std::string_view size = "size";
inline constexpr std::string_view read = "read";  ///< A chunk, which is short only at the end of the file.
/// The file's checksum. Empty if the source has summed another `sum_step` of it, and has more to go.
inline constexpr std::string_view sum = "sum";
}  // namespace verb

inline constexpr Bytes sum_step = 8_MiB;

namespace status {
inline constexpr std::string_view ok = "ok";
inline constexpr std::string_view later = "later";  ///< The payload says why not now.
inline constexpr std::string_view never = "never";
}  // namespace status

inline std::optional<std::uint64_t> number_in(std::string_view text) {
  std::uint64_t value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Up to `chunk_size` bytes of a file. The error is the system's words.
Result<std::string> read_chunk(int fd, Bytes offset, Bytes end);

/// BLAKE2b, of the beginning of a file.
class Checksum {
 public:
  Checksum();

  [[nodiscard]] Bytes covered() const { return covered_; }
  void add(std::string_view bytes);
  /// Adds the file's bytes from `covered()` to `end`.
  Result<> add_from(int fd, Bytes end);
  [[nodiscard]] std::string value() const;

 private:
  crypto_generichash_state state_{};
  Bytes covered_;
};

}  // namespace wattle::platform::checkpoint_protocol
