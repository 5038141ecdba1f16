#include "agent/host/engine/checkpoint_support.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "core/text.hpp"
#include "platform/sandbox.hpp"

namespace wattle::agent {
namespace {

// These differ with microcode, firmware settings and kernels. A flag that is not listed counts, to be safe.
constexpr std::string_view kernel_flags =
    // Mitigations and protections.
    "amd_ibpb amd_ibrs amd_ssbd amd_stibp arch_capabilities flush_l1d ibpb ibpb_exit_to_user ibrs "
    "ibrs_enhanced "
    "md_clear pti smap smep spec_ctrl split_lock_detect bus_lock_detect srbds_ctrl ssbd ssbs stibp "
    "intel_stibp umip "
    "virt_ssbd sme sev sev_es sev_snp tme smx skinit "
    // Virtual machines.
    "avic decodeassists ept ept_ad flexpriority flushbyasid hypervisor lbrv npt nrip_save pausefilter "
    "pfthreshold "
    "svm svm_lock tpr_shadow tsc_scale v_spec_ctrl v_vmsave_vmload vgif vmcb_clean vmmcall vmx vnmi vpid "
    "x2avic "
    // Power and heat.
    "acpi aperfmperf arat cpb cppc dtherm epb est hfi hw_pstate hwp hwp_act_window hwp_epp hwp_notify "
    "hwp_pkg_req "
    "ida monitor pln pts rapl tm tm2 "
    // Counters and the sharing of caches.
    "arch_lbr arch_perfmon bts cat_l2 cat_l3 cdp_l2 cdp_l3 cqm cqm_llc cqm_mbm_local cqm_mbm_total "
    "cqm_occup_llc "
    "ds_cpl dtes64 dts ibs intel_pt irperf mba pdcm pebs perfctr_core perfctr_llc perfctr_nb perfmon_v2 "
    "rdt_a sdbg "
    // Paging, interrupts, clocks and topology.
    "amd_dcm amd_ppin cmp_legacy cpuid_fault dca extapic extd_apicid ht intel_ppin invpcid invpcid_single "
    "la57 "
    "overflow_recov pbe pcid pdpe1gb smca ss succor topoext tsc_adjust tsc_deadline_timer tsc_known_freq "
    "tsc_reliable up wdt x2apic xtopology xtpr evtstrm";

Result<> check_criu() {
  const auto checked =
      platform::run(platform::outside_sandbox({.argv = {"criu", "check"}, .deadline = 5min}));
  if (!checked || checked->err.starts_with("Failed to find executable"))
    return fail("CRIU is not installed", "", "install criu, and run Podman as root");
  if (checked->succeeded()) return {};
  if (::geteuid() != 0) return fail("CRIU needs root", "", "run as root");
  const std::string words = checked->err + checked->out;
  const std::size_t error = words.find("Error");
  return fail(
      "CRIU does not work on this kernel",
      shortened(split(std::string_view(words).substr(error == std::string::npos ? 0 : error), '\n').front(),
                200),
      "see what `criu check` says; a newer CRIU may know this kernel");
}

Result<PodmanInfo> check_engine(Engine& engine) {
  const auto podman = engine.podman_info();
  if (!podman && podman.error().unanswered()) return fail(podman.error().error);
  if (!podman) return fail("the engine is not Podman", "Docker cannot export a checkpoint");
  if (podman->rootless) return fail("Podman is rootless", "", "use root's Podman");
  const bool able = podman->runtime == "runc" || podman->runtime_version.find("+CRIU") != std::string::npos;
  if (!able)
    return fail(printable(podman->runtime) + " is built without CRIU", "",
                R"(install runc, and set runtime = "runc" under [engine] in containers.conf)");
  return *podman;
}

}  // namespace

std::string checkpoint_platform(const PodmanInfo& podman, Bytes page) {
  // Kernels for arm64 come with pages of 4, 16 or 64 KiB, and a checkpoint is a list of pages.
  const std::string pages = page.value == 4096 ? "" : fmt::format(" pages-{}k", page.value / 1024);
  return fmt::format("{} {} cgroup-{}{}", podman.architecture, podman.runtime, podman.cgroup_version, pages);
}

std::string program_cpu_flags(const std::filesystem::path& procfs) {
  std::ifstream cpuinfo(procfs / "cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (!line.starts_with("flags") && !line.starts_with("Features")) continue;
    const auto listed = split(std::string_view(line).substr(line.find(':') + 1), ' ');
    std::set<std::string_view> flags(listed.begin(), listed.end());
    flags.erase("");
    for (const std::string_view flag : split(kernel_flags, ' ')) flags.erase(flag);
    return fmt::format("{}", fmt::join(flags, " "));
  }
  return {};
}

Result<CheckpointFacts> checkpoint_facts(Engine& engine, const platform::AgentConfig::Migration& config,
                                         const std::string& address, const std::filesystem::path& procfs) {
  if (!config.checkpoints) return fail("[migration] checkpoints is false");
  const auto podman = check_criu().and_then([&] { return check_engine(engine); });
  if (!podman) return fail(podman.error());
  platform::Address endpoint = config.listen;
  if (is_among(endpoint.host, {"0.0.0.0", "::"})) endpoint.host = address;
  return CheckpointFacts{.platform = checkpoint_platform(*podman, Bytes{::sysconf(_SC_PAGESIZE)}),
                         .cpu_flags = program_cpu_flags(procfs),
                         .endpoint = to_text(config.advertise.value_or(endpoint))};
}

}  // namespace wattle::agent
