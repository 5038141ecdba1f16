#pragma once

#include <optional>

#include "agent/daemon/meter/rapl.hpp"
#include "core/energy.hpp"

namespace wattle::agent {

/// What a host did between two samples. For a confined agent, "host" means its share of the machine.
struct Activity {
  Duration span{};
  CoreSeconds containers;
  CoreSeconds host;  ///< Containers included.
  CoreSeconds machine;
  double memory_share = 0;
  double network_share = 0;
};

/// Splits a host's energy into containers, system and idle.
class Meter {
 public:
  struct Setup {
    Cores host_cores;
    Cores machine_cores;
    PowerCurve curve;
  };

  /// Without `rapl`, the curve is the source.
  Meter(Setup setup, std::optional<Rapl> rapl);

  /// Books the interval, and returns what one core-second cost in it. Nothing if there is no reading.
  std::optional<Joules> sample(const Activity& activity, Moment now);

  [[nodiscard]] EnergySource source() const { return energy_.source; }
  [[nodiscard]] EnergyScope scope() const { return energy_.scope; }
  [[nodiscard]] bool is_up() const { return !rapl_ || !rapl_->trouble(); }
  /// Absent until something has been metered.
  [[nodiscard]] std::optional<HostEnergy> energy() const;
  [[nodiscard]] const std::optional<Rapl>& rapl() const { return rapl_; }

 private:
  /// An interval's energy. `active` is shared by CPU time; `other` goes to the system.
  struct Parts {
    Joules idle;
    Joules active;
    Joules other;
    Duration span;
  };
  [[nodiscard]] Parts modelled(const Activity& activity, CoreSeconds busy) const;
  Parts measured(const Activity& activity, CoreSeconds busy, const RaplReading& reading);
  std::optional<RaplReading> read_rapl(Moment now);

  Setup setup_;
  std::optional<Rapl> rapl_;
  HostEnergy energy_;
  CoreSeconds counted_early_;
  std::optional<Watts> idle_power_;
  std::string last_trouble_;
};

/// For a host whose owner has measured nothing: 20 W, and for each core 2 W idle and 5 W more when busy.
PowerCurve default_power_curve(Cores cores);

}  // namespace wattle::agent
