#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "coordinator/daemon/front_desk.hpp"
#include "coordinator/daemon/host_links.hpp"
#include "coordinator/daemon/inventory_keeper.hpp"
#include "coordinator/store/store.hpp"
#include "platform/service.hpp"
#include "platform/signals.hpp"
#include "platform/sql/group_writer.hpp"

namespace wattle::coordinator {

/// The state machine's thread: hands it what has come in, and carries out its effects.
class Loop {
 public:
  Loop(Services& services, HostLinks& links, FrontDesk& desk, InventoryKeeper& inventory,
       platform::Database database, const Retention& retention);

  /// Returns the signal that ended it, or nothing if the lead is lost.
  std::optional<int> run(const platform::Signals& signals);

 private:
  void perform(Store& store);
  void perform(SendOrders& orders);
  void perform(const SwitchOn& call);
  void perform(const ReadSwitch& call);
  [[nodiscard]] std::string name_of_host(HostId id) const;

  void show_status(Time now);
  void survey_segments(Time now);
  void on_segments(const std::vector<Segment>& found);

  void acknowledge();
  void on_stored(WriteId id);
  void on_store_failed(const Error& error);

  Services& services_;
  Retention retention_;
  HostLinks& links_;
  FrontDesk& desk_;
  InventoryKeeper& inventory_;
  platform::Workers surveyor_;
  std::optional<std::vector<Segment>> segments_;
  Time next_survey_;
  platform::Service service_;
  Time next_status_;
  platform::GroupWriter writer_;
  WriteId stored_through_{};
  std::deque<std::pair<WriteId, std::function<void()>>> waiting_;
};

}  // namespace wattle::coordinator
