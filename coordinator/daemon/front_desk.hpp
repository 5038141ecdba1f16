#pragma once

#include "coordinator/daemon/access.hpp"
#include "coordinator/daemon/services.hpp"
#include "platform/control.hpp"

namespace wattle::coordinator {

/// The command line's side of the coordinator: it checks each caller's role, and finds the command.
class FrontDesk {
 public:
  FrontDesk(Services& services, platform::ControlServer server, Access access)
      : services_(services), server_(std::move(server)) {
    set_access(std::move(access));
  }

  [[nodiscard]] std::vector<platform::Watch> watches() const { return server_.watches(); }
  void serve(Time now);
  void set_access(Access access) {
    access_ = std::move(access);
    services_.logic.set_caps(access_.caps());
  }

 private:
  Services& services_;
  platform::ControlServer server_;
  Access access_;
};

}  // namespace wattle::coordinator
