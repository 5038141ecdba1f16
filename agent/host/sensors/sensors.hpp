#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/host/roots.hpp"
#include "agent/host/sensors/candidates.hpp"
#include "agent/host/sensors/rapl.hpp"
#include "platform/config/meter_config.hpp"

namespace wattle::agent {

class Poller;

struct GpuEnergy {
  std::string id;  ///< Its UUID.
  std::string name;
  Joules energy;  ///< Since the sensors were opened.
};

/// A host's sensors. One of them, or the model, is the source of its figures; the others are shown apart.
class Sensors {
 public:
  using Preference = SensorPreference;
  struct Readings {
    std::optional<Reading> source;           ///< Never there for the model.
    std::optional<Joules> gpus;              ///< Of all together.
    std::map<std::string, Joules> each_gpu;  ///< Of those that could be read, by UUID.
  };

  /// None, so the model is the source.
  Sensors();
  Sensors(Sensors&& other) noexcept;
  Sensors& operator=(Sensors&& other) noexcept;
  ~Sensors();

  /// It may take a few seconds to find what answers. The source never changes afterwards.
  /// With `Preference::none`, it reads only the GPUs that are named.
  static Sensors open(const platform::MeterConfig& config, const KernelRoots& roots, Preference preference,
                      const std::vector<std::string>& own_gpus = {});

  /// What was counted since the last call. It never waits, and may be called at any rate.
  Readings read(Moment now);

  [[nodiscard]] EnergySource source() const { return source_; }
  [[nodiscard]] EnergyScope scope() const {
    return source_ == EnergySource::rapl ? EnergyScope::cpu : EnergyScope::host;
  }
  /// For people: "RAPL: the CPU packages and their memory". Empty for the model.
  [[nodiscard]] const std::string& description() const { return description_; }
  /// Why the source gives no readings now.
  [[nodiscard]] std::optional<Error> trouble() const;
  [[nodiscard]] std::uint64_t gaps() const;
  /// Why a meter of the whole host, or a GPU, that is there was left out.
  [[nodiscard]] const std::vector<Error>& passed_over() const { return passed_over_; }

  /// Null if it is not being read.
  [[nodiscard]] const Rapl* rapl() const { return rapl_ ? &*rapl_ : nullptr; }
  [[nodiscard]] const std::vector<GpuEnergy>& gpus() const { return gpus_; }

 private:
  /// Without names, all.
  void open_gpus(const KernelRoots& roots, const std::vector<std::string>& names);

  EnergySource source_ = EnergySource::model;
  std::string description_;
  std::vector<Error> passed_over_;
  std::unique_ptr<Poller> meter_;
  std::unique_ptr<Poller> gpu_poller_;
  std::optional<Rapl> rapl_;
  std::vector<GpuEnergy> gpus_;
};

}  // namespace wattle::agent
