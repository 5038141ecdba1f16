#pragma once

namespace wattle::platform {

/// Lets a `unique_ptr` own a C library's handle.
template <auto release>
struct Releaser {
  void operator()(auto* handle) const { release(handle); }
};

}  // namespace wattle::platform
