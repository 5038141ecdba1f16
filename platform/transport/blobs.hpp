#pragma once

// Values as bytes for a store, each with its format's version.
// T is JobSpec, Assignment, AttemptStatus, Outcome, HostFacts, HostEnergy or PowerSwitch.

#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/messages.hpp"

namespace wattle::platform {

template <class T>
std::string to_blob(const T& value);

template <class T>
Result<T> from_blob(std::string_view bytes);

}  // namespace wattle::platform
