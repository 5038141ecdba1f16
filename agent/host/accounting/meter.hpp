#pragma once

#include <optional>

#include "agent/host/accounting/curve_file.hpp"
#include "agent/host/sensors/sensors.hpp"
#include "core/energy.hpp"

namespace wattle::agent {

/// What a host did between two samples. For a confined agent, "host" means its share of the machine.
struct Activity {
  Duration span{};
  CoreSeconds containers;
  CoreSeconds users;  ///< In their slices, outside containers.
  CoreSeconds host;   ///< Both of those included.
  CoreSeconds machine;
  double memory_share = 0;
  double network_share = 0;
  std::optional<Watts> predicted;      ///< By the power network, in place of the curve.
  std::vector<std::string> held_gpus;  ///< By containers.
};

struct GpuBill {
  Joules drawn;
  Joules in_total;  ///< The part of it that is in the host's figure, and above its idle draw.
};

/// What one interval cost.
struct Bill {
  CoreSeconds busy;
  std::optional<HostEnergy> energy;  ///< Absent if there is no reading.
  Joules price;                      ///< Of one core-second.
  std::optional<Joules> gpus;
  std::map<std::string, GpuBill> held_gpus;  ///< `energy` counts their `in_total` among the containers'.
};

/// How the idle power is known, the most trusted first. `assumed` takes the idle cores' share of the total.
enum class IdleBasis { configured, seen, fitted, assumed };

/// Splits a host's energy into containers, system and idle.
class Meter {
 public:
  struct Setup {
    Cores host_cores;
    Cores machine_cores;
    PowerCurve curve;
    bool curve_is_configured = false;
  };

  Meter(Setup setup, Sensors sensors);

  Bill sample(const Activity& activity, Moment now);

  [[nodiscard]] EnergySource source() const { return sensors_.source(); }
  [[nodiscard]] EnergyScope scope() const { return sensors_.scope(); }
  [[nodiscard]] bool is_up() const { return !sensors_.trouble(); }
  [[nodiscard]] const Sensors& sensors() const { return sensors_; }
  /// Since it was made. Absent until something has been metered.
  [[nodiscard]] std::optional<HostEnergy> energy() const;
  [[nodiscard]] IdleBasis idle_basis() const;

  /// Absent until a sensor has been read over a wide enough range of loads.
  [[nodiscard]] std::optional<FittedCurve> fitted() const;
  [[nodiscard]] SavedFit saved_fit() const { return {source(), setup_.machine_cores, fit_.bands()}; }
  /// Goes on from it, unless it is of another meter or machine.
  void restore(const SavedFit& saved);

 private:
  /// An interval's energy. `active` is shared by CPU time; `other` goes to the system.
  struct Parts {
    Joules idle;
    Joules active;
    Joules other;
    Duration span;
  };
  [[nodiscard]] bool confined() const { return setup_.host_cores < setup_.machine_cores; }
  [[nodiscard]] Parts modelled(const Activity& activity, CoreSeconds busy) const;
  Parts measured(const Activity& activity, CoreSeconds busy, const Reading& reading, Joules gpus_at_work);
  [[nodiscard]] std::optional<Watts> idle_power() const;
  /// By UUID. Empty unless the meter sees them.
  std::map<std::string, Joules> gpus_above_idle(const Sensors::Readings& readings, Duration span);

  Setup setup_;
  Sensors sensors_;
  CurveFit fit_;
  HostEnergy energy_;
  CoreSeconds counted_early_;
  std::map<std::string, Watts> least_gpu_power_;
};

}  // namespace wattle::agent
