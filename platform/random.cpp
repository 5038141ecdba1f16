#include "platform/random.hpp"

#include <sys/random.h>

#include <cerrno>
#include <system_error>

namespace wattle::platform {

std::uint64_t random_number() {
  std::uint64_t number = 0;
  while (getrandom(&number, sizeof number, 0) != sizeof number)
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "getrandom");
  return number;
}

}  // namespace wattle::platform
