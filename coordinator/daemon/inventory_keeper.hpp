#pragma once

#include <filesystem>
#include <map>
#include <utility>

#include "coordinator/logic/records.hpp"
#include "platform/switches/inventory.hpp"
#include "platform/workers.hpp"

namespace wattle::coordinator {

/// Keeps the file that `wattle wake` reads up to date, off the loop's thread. Nothing waits for it.
class InventoryKeeper {
 public:
  InventoryKeeper(std::filesystem::path file, platform::SiteSwitches site, platform::Mailbox& mailbox)
      : file_(std::move(file)), site_(std::move(site)), worker_(1, mailbox) {}

  void note(const HostRecord& host);
  void set_site(const platform::SiteSwitches& site) {
    changed_ |= std::exchange(site_, site) != site && !hosts_.empty();
  }
  /// Starts a write if one is due.
  void advance(Time now);
  [[nodiscard]] bool is_current() const { return !changed_ && !writing_; }

 private:
  void on_written(const Result<>& result, Time began);

  std::filesystem::path file_;
  platform::SiteSwitches site_;
  std::map<HostId, platform::Inventory::Host> hosts_;
  bool changed_ = false;
  bool writing_ = false;
  bool written_once_ = false;
  std::optional<Time> failed_at_;
  platform::Workers worker_;
};

}  // namespace wattle::coordinator
