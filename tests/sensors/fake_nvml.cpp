// Stands in for NVIDIA's library, with its traps. GPU 0 counts millijoules; 1 is older, and gives only
// milliwatts; 2 gives neither; 3 is closed to this process.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace {

enum Code {
  success,
  uninitialized,
  not_supported = 3,
  no_permission,
  too_small = 7,
  lost = 15,
  mismatch = 18
};

// As the caller spells it, or UBSan would refuse each call.
using Device = void*;

int number_of(Device device) { return *static_cast<const int*>(device); }

int users = 0;
int devices[4]{0, 1, 2, 3};

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("FAKE_NVML_FAULT");
  return fault != nullptr && name == fault;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  if (has_fault("mismatch")) return mismatch;
  ++users;
  return success;
}

int nvmlShutdown() {
  if (users-- == 0) std::abort();
  return success;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 4;
  return users > 0 ? success : uninitialized;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  if (index == 3) return no_permission;
  *device = &devices[index];
  return success;
}

int nvmlDeviceGetUUID(Device device, char* text, unsigned size) {
  if (size < 96) return too_small;
  std::snprintf(text, size, "GPU-%08d-aaaa", number_of(device));
  return success;
}

int nvmlDeviceGetName(Device device, char* text, unsigned size) {
  std::snprintf(text, size, "Model %d", number_of(device));
  return success;
}

int nvmlDeviceGetPowerUsage(Device device, unsigned* milliwatts) {
  if (users == 0) return uninitialized;
  if (number_of(device) == 2) return not_supported;
  if (has_fault("lost")) return lost;
  *milliwatts = number_of(device) == 0 ? 250'000 : has_fault("working") ? 140'500 : 40'500;
  return success;
}

// A GPU is busy while the folder FAKE_NVML_BUSY has a file of its number.
int nvmlDeviceGetComputeRunningProcesses_v2(Device device, unsigned* count, void* /*entries*/) {
  if (has_fault("lost")) return lost;
  const char* folder = std::getenv("FAKE_NVML_BUSY");
  *count = folder != nullptr &&
                   std::filesystem::exists(std::filesystem::path(folder) / std::to_string(number_of(device)))
               ? 1
               : 0;
  return *count > 0 ? too_small : success;
}

// Its bursts, which the power reading misses, make 300 W.
int nvmlDeviceGetTotalEnergyConsumption(Device device, unsigned long long* millijoules) {
  if (number_of(device) != 0) return not_supported;
  if (has_fault("lost")) return lost;
  const auto uptime = std::chrono::steady_clock::now().time_since_epoch();
  *millijoules = has_fault("reloaded") ? 7 : (1ULL << 40) + uptime * 300 / std::chrono::milliseconds(1);
  return success;
}
}
