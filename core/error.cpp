#include "core/error.hpp"

#include <system_error>

namespace wattle {

std::string describe(const Error& error) {
  std::string line = error.what;
  if (!error.cause.empty()) line += ": " + error.cause;
  if (!error.cure.empty()) line += "; " + error.cure;
  return line;
}

std::string errno_text(int code) { return std::generic_category().message(code); }

}  // namespace wattle
