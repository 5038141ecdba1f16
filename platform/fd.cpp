#include "platform/fd.hpp"

#include <unistd.h>

namespace wattle::platform {

void Fd::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

}  // namespace wattle::platform
