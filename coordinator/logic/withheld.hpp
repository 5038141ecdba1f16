#pragma once

#include "coordinator/logic/host.hpp"

namespace wattle::coordinator {

/// An operator has drained it or holds it off: it takes no work, and its tasks are to leave.
inline bool is_withheld(const Host& host) {
  return host.record.drained || host.record.power.hold == Hold::off;
}

}  // namespace wattle::coordinator
