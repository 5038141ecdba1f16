#include <fmt/core.h>
#include <sys/mount.h>

#include <fstream>

#include "core/text.hpp"
#include "tests/agent_daemon/kernel_view.hpp"

namespace wattle::test {
namespace {

/// A state folder on a small disk of its own, with few inodes.
struct SmallDisk {
  SmallDisk() { REQUIRE(::mount("none", folder.path().c_str(), "tmpfs", 0, "size=16m,nr_inodes=64") == 0); }
  SmallDisk(const SmallDisk&) = delete;
  ~SmallDisk() { ::umount2(folder.path().c_str(), MNT_DETACH); }

  void fill() const {
    std::filesystem::create_directory(folder / "ballast");
    for (int count = 0; std::ofstream file{folder / "ballast" / std::to_string(count)}; ++count)
      file << std::string(1 << 20, 'x');
  }
  void empty() const { std::filesystem::remove_all(folder / "ballast"); }

  TempDir folder;
};

std::string gauge(const AgentRig& rig, std::string_view metric, std::string_view container) {
  const std::string page = rig.metrics();
  for (const std::string_view line : split(page, '\n'))
    if (line.starts_with(fmt::format("wattle_container_{}{{container=\"{}\"", metric, container)))
      return std::string(line.substr(line.rfind(' ') + 1));
  return "none";
}

}  // namespace

TEST_CASE("hands off puts every limit back on a full disk, outlasts a restart, and ends on the word") {
  if (test_engine() == nullptr) return;
  const SmallDisk disk;
  AgentRig rig(*test_engine(), "history = false");
  rig.agent->end(SIGTERM);
  const Words on_small_disk{"--state-dir", disk.folder.path()};
  rig.start_agent(on_small_disk);

  rig.orders.scaling = "water-fill";
  TaskSpec spec = AgentRig::task({"burn", "10000"});
  spec.cores = 0.1_cores;
  spec.max_cores = 0.3_cores;
  const AttemptId attempt = rig.assign(spec);
  const std::string name = AgentRig::name(attempt);
  rig.run_script("shop", {"--label=wattle.cores.min=0.1"}, "exec sleep 1000");
  rig.until_phase(attempt, AttemptPhase::running);
  const KernelView task(rig, name);
  const KernelView shop(rig, "shop");
  const auto are_resized = [&] { return task.limit() == 0.3_cores && shop.limit() == 0.1_cores; };
  const auto are_original = [&] {
    return task.limit() == 0.1_cores && shop.limit() == KernelView::unlimited;
  };
  rig.until("both are resized", are_resized);

  disk.fill();
  rig.orders.hands_off = true;
  rig.until("both are back", are_original);
  rig.until("the metrics say so", [&] { return gauge(rig, "resizable", name) == "0"; });
  CHECK(gauge(rig, "cpu_limit_cores", name) == "0.1");
  CHECK(gauge(rig, "cpu_advised_limit_cores", name) == "0.3");
  CHECK(gauge(rig, "cpu_limit_cores", "shop") == "none");
  CHECK(gauge(rig, "cpu_advised_limit_cores", "shop") == "0.1");
  CHECK(!std::filesystem::exists(disk.folder / "hands-off"));
  disk.empty();
  rig.until("it is on the disk", [&] { return std::filesystem::exists(disk.folder / "hands-off"); });

  rig.agent->end(SIGKILL);
  rig.is_away = true;
  rig.start_agent(on_small_disk);
  rig.until("it has advice", [&] { return gauge(rig, "cpu_advised_limit_cores", name) != "none"; });
  rig.serve_for(1s);
  CHECK(are_original());

  rig.orders.hands_off = false;
  rig.is_away = false;
  rig.until("both are resized again", are_resized);
  rig.until("the metrics say so", [&] { return gauge(rig, "cpu_limit_cores", "shop") == "0.1"; });
  CHECK(gauge(rig, "cpu_advised_limit_cores", "shop") == "none");
}

}  // namespace wattle::test
