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
  void serve_remote(const RemoteKey& key, const std::string& request,
                    const std::function<void(std::string)>& send_bytes);
  void set_access(Access access) {
    access_ = std::move(access);
    services_.logic.set_caps(access_.caps());
  }

 private:
  void handle(const User& user, const std::string& request, Time now,
              const std::function<void(std::string)>& send_bytes);

  Services& services_;
  platform::ControlServer server_;
  Access access_;
};

}  // namespace wattle::coordinator
