#include "coordinator/daemon/inventory_keeper.hpp"

#include <utility>

#include "platform/files.hpp"
#include "platform/log.hpp"

namespace wattle::coordinator {
namespace {

constexpr Duration pause_after_failure = 30s;

// After the store was lost, or restored from an old copy, the file may be all that knows the hosts that
// are off. So what a run finds there is set aside, not overwritten.
Result<> write(const std::filesystem::path& file, const std::string& text, bool first_of_run) {
  if (const auto found = platform::read_file(file); found) {
    if (*found == text) return {};
    if (first_of_run) {
      if (auto kept = platform::write_private_file(file.native() + ".old", *found); !kept) return kept;
    }
  }
  return platform::write_private_file(file, text);
}

}  // namespace

void InventoryKeeper::note(const HostRecord& host) {
  if (host.removed) {
    changed_ |= hosts_.erase(host.id) > 0;
    return;
  }
  const platform::Inventory::Host entry{host.name, host.power.power_switch};
  changed_ |= std::exchange(hosts_[host.id], entry) != entry;
}

void InventoryKeeper::advance(Time now) {
  if (!changed_ || writing_ || (failed_at_ && now < *failed_at_ + pause_after_failure)) return;
  platform::Inventory inventory{.site = site_};
  for (const auto& entry : hosts_) inventory.hosts.push_back(entry.second);
  changed_ = false;
  writing_ = true;
  worker_.run([file = file_, inventory = std::move(inventory),
               first = !written_once_] { return write(file, to_toml(inventory), first); },
              [this, now](const Result<>& result) { on_written(result, now); });
}

void InventoryKeeper::on_written(const Result<>& result, Time began) {
  writing_ = false;
  if (result) {
    written_once_ = true;
    if (std::exchange(failed_at_, std::nullopt)) platform::log::info("the inventory is up to date again");
    return;
  }
  changed_ = true;
  if (!std::exchange(failed_at_, began))
    platform::log::warning("the inventory for `wattle wake` is out of date: {}", describe(result.error()));
}

}  // namespace wattle::coordinator
