#include "agent/host/sensors/nvidia.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "agent/host/sensors/reading.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

// Only the development package has the name without a number.
constexpr const char* library_name = "libnvidia-ml.so.1";

// Of nvmlReturn_t.
constexpr int success = 0;
constexpr int not_supported = 3;
constexpr int no_permission = 4;
constexpr int function_not_found = 13;
constexpr int gpu_is_lost = 15;
constexpr int version_mismatch = 18;

using Device = void*;

tl::unexpected<Error> failure(std::string what, int code) {
  switch (code) {
    case not_supported: return fail(std::move(what), "this model does not report it");
    case no_permission: return fail(std::move(what), "permission denied", "allow access to /dev/nvidia*");
    case gpu_is_lost: return fail(std::move(what), "it has fallen off the bus", "reset it, or reboot");
    case version_mismatch:
      return fail(std::move(what), "the driver and its library differ in version",
                  "reboot to finish the upgrade");
    default: return fail(std::move(what), fmt::format("NVML gives error {}", code));
  }
}

/// The library is never unloaded, since threads of its own may outlive its shutdown.
class Nvml {
 public:
  explicit Nvml(void* library) : library_(library), started_(call("nvmlInit_v2")) {}
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml() {
    if (started_ == success) call("nvmlShutdown");
  }

  [[nodiscard]] int started() const { return started_; }

  /// Older drivers lack the newer functions.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    auto* function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(library_, name));
    return function == nullptr ? function_not_found : function(arguments...);
  }

  std::string text(const char* name, Device device) const {
    std::array<char, 97> buffer{};
    return call(name, device, buffer.data(), 96U) == success ? printable(buffer.data()) : "";
  }

 private:
  void* library_;
  int started_;
};

/// The energy counter misses no burst, but it came with Volta, and restarts with the driver.
struct GpuGauge {
  std::shared_ptr<Nvml> nvml;
  Device device = nullptr;
  std::optional<unsigned long long> millijoules;
  Moment read_at;

  std::optional<Watts> mean_since_last() {
    unsigned long long count = 0;
    const bool counts = nvml->call("nvmlDeviceGetTotalEnergyConsumption", device, &count) == success;
    const auto previous = std::exchange(millijoules, counts ? std::optional(count) : std::nullopt);
    const Moment before = std::exchange(read_at, Moment::now());
    if (!counts || !previous || count <= *previous || read_at.slept_since(before)) return std::nullopt;
    return Joules{static_cast<double>(count - *previous) / 1e3} / (read_at.time - before.time);
  }

  Result<Power> operator()(const std::stop_token& /*stop*/) {
    if (const auto mean = mean_since_last()) return Power{*mean, "energy counter"};
    unsigned milliwatts = 0;
    if (const int code = nvml->call("nvmlDeviceGetPowerUsage", device, &milliwatts); code != success)
      return failure("cannot read the GPU's power", code);
    return Power{{milliwatts / 1e3}};
  }
};

// It asks only whether the list is empty, since drivers differ in the layout of its entries.
bool is_busy(const Nvml& nvml, Device device) {
  for (const char* function :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2",
        "nvmlDeviceGetComputeRunningProcesses"}) {
    unsigned room = 0;
    const int code = nvml.call(function, device, &room, static_cast<void*>(nullptr));
    if (code != function_not_found) return code != success && code != not_supported;
  }
  return false;
}

}  // namespace

Result<std::vector<Gpu>> find_nvidia_gpus(const std::filesystem::path& procfs) {
  std::vector<Gpu> gpus;
  if (std::error_code ignored; !std::filesystem::exists(procfs / "driver/nvidia/version", ignored))
    return gpus;
  const std::string what = "cannot meter the NVIDIA GPUs";
  void* library = ::dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr)
    return fail(what, fmt::format("{} cannot be loaded", library_name),
                "install it: it comes with nvidia-smi, and on Debian is libnvidia-ml1");
  const auto nvml = std::make_shared<Nvml>(library);
  if (nvml->started() != success) return failure(what, nvml->started());
  unsigned count = 0;
  if (const int code = nvml->call("nvmlDeviceGetCount_v2", &count); code != success)
    return failure(what, code);

  for (unsigned index = 0; index < count; ++index) {
    Device device = nullptr;
    // The count includes those that this process may not use.
    if (nvml->call("nvmlDeviceGetHandleByIndex_v2", index, &device) != success) continue;
    const std::string id = nvml->text("nvmlDeviceGetUUID", device);
    gpus.push_back({id.empty() ? fmt::format("gpu{}", index) : id, nvml->text("nvmlDeviceGetName", device),
                    GpuGauge{nvml, device}, index, [nvml, device] { return is_busy(*nvml, device); }});
  }
  if (gpus.empty() && count > 0) return failure(what, no_permission);
  return gpus;
}

}  // namespace wattle::agent
