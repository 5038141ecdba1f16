// Replays recorded load and power through the agent's curve fit, and judges it on workloads that it has not
// seen. usage: bench-curve FOLDER, with the public recordings that docs/energy.md names in bsc/, kepler/ and
// codecarbon/

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <set>

#include "agent/host/accounting/curve_fit.hpp"
#include "agent/host/machine.hpp"
#include "core/text.hpp"
#include "report/table.hpp"
#include "sim/inputs/reading.hpp"

namespace wattle {
namespace {

namespace fs = std::filesystem;

struct Sample {
  double share = 0;
  Watts power;
  Duration span{};
};
using Workload = std::vector<Sample>;

struct Recording {
  std::string machine;
  std::optional<Cores> cores;  ///< Only if its power is the whole host's, which the default curve is of.
  std::vector<Workload> workloads;
};

using Field = std::function<double(std::string_view column)>;

Workload read_csv(const fs::path& file, const std::function<Sample(const Field&)>& sample_of) {
  sim::Sha256 hash;
  sim::Stream bytes(sim::file_bytes(file, hash));
  sim::Stream text(sim::unzipped(bytes));
  const auto lines = split(text.peek(std::size_t{1} << 28), '\n');
  if (!bytes.state() || !text.state()) throw std::runtime_error("cannot read " + file.string());
  const auto header = split(trimmed(lines.front()), ',');
  Workload samples;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const auto fields = split(line, ',');
    if (fields.size() != header.size()) continue;
    samples.push_back(sample_of([&](std::string_view column) {
      return std::stod(std::string(fields.at(std::ranges::find(header, column) - header.begin())));
    }));
  }
  return samples;
}

Recording bsc(const fs::path& folder, const std::string& machine, Cores cores, Duration step) {
  Recording recording{machine, cores};
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder / "bsc" / machine), {}))
    recording.workloads.push_back(read_csv(file, [&](const Field& field) {
      return Sample{1 - (field("cpu_idle") + field("cpu_wio")) / 100, {field("powerWatts")}, step};
    }));
  return recording;
}

// One run of stressors, one after the other and unlabelled, so tenths of it stand for workloads.
Recording kepler(const fs::path& folder, bool whole_host) {
  constexpr double milliseconds_of_all_cpus = 32'000;
  constexpr std::size_t parts = 10;
  const Workload run = read_csv(
      folder / "kepler" / (whole_host ? "nx12_acpi.csv.gz" : "nx12_rapl.csv.gz"), [&](const Field& field) {
        return Sample{field("bpf_cpu_time_us") / milliseconds_of_all_cpus,
                      {whole_host ? field("platform_power") : field("package_power") + field("dram_power")},
                      3s};
      });
  Recording recording{whole_host ? "nx12" : "nx12, RAPL", whole_host ? std::optional(32_cores) : std::nullopt,
                      std::vector<Workload>(parts)};
  for (std::size_t i = 0; i < run.size(); ++i) recording.workloads[i * parts / run.size()].push_back(run[i]);
  return recording;
}

Recording codecarbon(const fs::path& folder, const std::string& machine) {
  Recording recording{machine + ", RAPL"};
  for (const char* load : {"_all_cores.csv", "_some_cores.csv"})
    recording.workloads.push_back(read_csv(folder / "codecarbon" / (machine + load), [](const Field& field) {
      const Duration span = from_seconds(field("duration"));
      return Sample{field("cpu_load") / 100, Joules{field("rapl_energy") * kilowatt_hour.value} / span, span};
    }));
  return recording;
}

/// Each workload counts alike, however long it ran.
class Errors {
 public:
  void add(const Workload& workload, const PowerCurve& curve) {
    double squares = 0;
    double measured = 0;
    double predicted = 0;
    for (const Sample& sample : workload) {
      const Watts guess = curve.at(std::clamp(sample.share, 0.0, 1.0));
      squares += std::pow((guess - sample.power).value, 2);
      measured += sample.power.value;
      predicted += guess.value;
    }
    const auto count = static_cast<double>(workload.size());
    rmse_.push_back(std::sqrt(squares / count) / (measured / count));
    energy_.push_back(std::abs(predicted / measured - 1));
  }
  [[nodiscard]] std::string rmse() const { return mean_and_worst(rmse_); }
  [[nodiscard]] std::string energy() const { return mean_and_worst(energy_); }

 private:
  static std::string mean_and_worst(const std::vector<double>& errors) {
    if (errors.empty()) return "-";
    double sum = 0;
    for (const double error : errors) sum += error;
    return fmt::format("{:.1f}% ({:.1f}%)", 100 * sum / static_cast<double>(errors.size()),
                       100 * std::ranges::max(errors));
  }

  std::vector<double> rmse_;
  std::vector<double> energy_;
};

std::vector<std::string> judge(const Recording& recording) {
  Errors fitted;
  Errors constant;
  Errors assumed;
  for (const Workload& left_out : recording.workloads) {
    agent::CurveFit fit;
    Joules energy;
    Duration time{};
    for (const Workload& workload : recording.workloads) {
      if (&workload == &left_out) continue;
      for (const Sample& sample : workload) {
        fit.add(sample.share, sample.power * sample.span, sample.span);
        energy += sample.power * sample.span;
        time += sample.span;
      }
    }
    if (!fit.curve()) throw std::runtime_error("no curve fits " + recording.machine);
    fitted.add(left_out, *fit.curve());
    constant.add(left_out, {.idle = energy / time});
    if (recording.cores) assumed.add(left_out, agent::default_power_curve(*recording.cores));
  }
  return {recording.machine, std::to_string(recording.workloads.size()),
          fitted.rmse(),     fitted.energy(),
          constant.rmse(),   assumed.rmse()};
}

}  // namespace
}  // namespace wattle

int main(int argc, char** argv) try {
  using namespace wattle;
  if (argc != 2) throw std::runtime_error("usage: bench-curve FOLDER");
  const std::filesystem::path folder = argv[1];
  report::Table table({{"MACHINE"},
                       {"WORKLOADS"},
                       {"RMSE (WORST)"},
                       {"ENERGY ERROR"},
                       {"RMSE OF THE MEAN"},
                       {"RMSE OF THE DEFAULT CURVE"}});
  for (const Recording& recording :
       {bsc(folder, "xeon-e5-2650", 32_cores, 2s), bsc(folder, "opteron-6234", 24_cores, 2s),
        bsc(folder, "xeon-e5-2640", 32_cores, 10s), kepler(folder, true), kepler(folder, false),
        codecarbon(folder, "epyc-8024p"), codecarbon(folder, "xeon-e5-2620v3")})
    table.add(judge(recording));
  fmt::print("{}", table.render());
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-curve: {}\n", error.what());
  return 2;
}
