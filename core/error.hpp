#pragma once

#include <tl/expected.hpp>

#include <string>

namespace wattle {

/// What went wrong, why, and what the operator can do about it. `cause` and `cure` may be empty.
struct Error {
  std::string what;
  std::string cause;
  std::string cure;
};

template <class T = void>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected<Error>(std::move(error)); }

inline tl::unexpected<Error> fail(std::string what, std::string cause = {}, std::string cure = {}) {
  return fail(Error{std::move(what), std::move(cause), std::move(cure)});
}

/// "what: cause; cure", on one line.
std::string describe(const Error& error);

/// The system's words for an `errno`.
std::string errno_text(int code);

}  // namespace wattle
