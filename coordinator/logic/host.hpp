#pragma once

#include <set>
#include <string>
#include <vector>

#include "coordinator/logic/records.hpp"
#include "core/flat.hpp"

namespace wattle::coordinator {

/// What a host can do for a task that is placed now.
enum class Availability {
  awake,
  booting,  ///< Or about to: work is already waiting for it.
  asleep,   ///< Placing work here wakes it.
  closed,
};

struct Task;

struct LiveAttempt {
  Task* task = nullptr;
  /// What it was last reported with while it ran. A report that repeats these has no news of it.
  std::optional<std::pair<Cores, Consumption>> progress;
};

struct Host {
  HostRecord record;

  Resources claimed;                   ///< By `tasks`.
  Cores overcommit;                    ///< By `Settings::overcommit_of`.
  Resources earmarked;                 ///< Free, but kept for a unit that has waited too long.
  FlatSet<TaskId> tasks;               ///< Reserved, assigned or running here.
  std::uint32_t arriving = 0;          ///< Tasks that may come or return here, which `claimed` includes.
  FlatSet<TaskId> moves;               ///< Those under way from or to here.
  std::multiset<std::uint32_t> ports;  ///< Those that `tasks` publish, as `port_key` spells them.
  Time idle_since;
  FlatMap<AttemptId, LiveAttempt> attempts;  ///< Of those `tasks` that are assigned or running.
  FlatSet<TaskId> on_orders;                 ///< Of those, the ones that its orders may have to name.

  // From its latest report.
  bool reporting = false;  ///< False from the coordinator's start until the first, and during silence.
  Time heard;
  Duration clock_ahead{};  ///< Its agent's clock less the coordinator's.
  std::uint64_t generation = 0;
  std::string not_ready;
  bool warming_up = false;    ///< Woken, and its agent is up, but its engine may still be starting.
  std::optional<Watts> draw;  ///< Between its last two reports, of the scope of `record.energy`.
  Watts highest_draw;
  std::string relay_trouble;
  std::size_t attempts_reported = 0;
  std::size_t strays = 0;  ///< Live attempts that the store knows nothing of. They are left to run.
  Resources stray_load;    ///< With the GPUs that are in outside use.
  std::vector<AttemptId> to_forget;
  std::vector<AttemptId> strays_to_stop;

  std::set<AttemptId> superseded;  ///< Given up on during its silence, and run elsewhere.
  std::string impostor;            ///< The hardware of a clone that uses this host's key.
  bool silence_noted = false;
  Time saved_at;
  std::uint32_t failures = 0;  ///< Of tasks, in a row.
  bool over_cap = false;
  std::set<ImageKey> barred_images;  ///< It is taken to be unable to get or run these.

  bool switch_busy = false;   ///< One call to a BMC at a time: some crash under more.
  bool nudge_wanted = false;  ///< An operator wants a silent host switched on, once.
  Time switch_due;
  std::string switch_error;
  Time switch_failing_since = never;  ///< If it has not once accepted the present wake.
  bool wake_accepted = false;
  std::vector<HostId> relays;             ///< Those that were asked to send the latest magic packet for it.
  std::vector<WakeOnLanSwitch> to_relay;  ///< For its next orders.
  bool urgent_orders = false;  ///< In a panic: it has something to hear that cannot wait for the disk.

  std::vector<std::string> objections;  ///< To the latest request to shut down, or to its rehearsal.
  bool objections_rehearsed = false;
  Time ask_again;
  std::optional<ShutdownRequest> rehearsal;
  Time rehearse_again;  ///< Until then, the latest rehearsal stands as having met no objection.
  std::optional<Time> would_be_off_since;

  [[nodiscard]] HostId id() const { return record.id; }
  [[nodiscard]] const std::string& name() const { return record.name; }
  [[nodiscard]] Resources capacity() const { return record.facts ? record.facts->capacity : Resources{}; }
  /// What may be promised to tasks in all.
  [[nodiscard]] Resources allowance() const { return capacity() + Resources{.cores = overcommit}; }
  [[nodiscard]] Resources in_use() const { return claimed + stray_load; }
  /// What new work cannot have.
  [[nodiscard]] Resources load() const { return in_use() + earmarked; }
  [[nodiscard]] bool empty() const { return tasks.empty() && arriving == 0 && strays == 0; }

  /// Whether its switch has been shown to wake this very hardware.
  [[nodiscard]] bool proven(bool from_sleep = false) const {
    const std::optional<WakeProof>& proof = from_sleep ? record.power.sleep_proof : record.power.proof;
    return proof && proof->hardware_id == record.hardware_id;
  }
  /// From the state that it was last asked to enter.
  [[nodiscard]] std::optional<Duration> boot_time() const {
    const PowerRecord& power = record.power;
    const std::optional<WakeProof>& proof = power.request.sleep ? power.sleep_proof : power.proof;
    return proof ? std::optional(proof->boot_time) : std::nullopt;
  }

  [[nodiscard]] Availability availability() const {
    const PowerRecord& power = record.power;
    if (record.removed || !record.facts || record.drained || power.hold == Hold::off ||
        power.test != PowerTest::none || !power.fault.empty() || record.closure || over_cap) {
      return Availability::closed;
    }
    switch (power.state) {
      case PowerState::on:
        if (reporting && not_ready.empty()) return Availability::awake;
        return reporting && warming_up ? Availability::booting : Availability::closed;
      case PowerState::waking: return Availability::booting;
      case PowerState::off: return tasks.empty() ? Availability::asleep : Availability::booting;
      default: return Availability::closed;
    }
  }
};

constexpr std::uint32_t port_key(const Port& port) { return port.host * 2U + (port.udp ? 1U : 0U); }

}  // namespace wattle::coordinator
