#include "agent/daemon/moves/archive.hpp"

#include <fmt/core.h>

#include "agent/daemon/moves/cgroup_image.hpp"
#include "agent/host/engine/checkpoint_support.hpp"
#include "platform/process.hpp"
#include "tests/checkpoints/sample.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using namespace agent;

struct Archive {
  Result<Tar> adapt(const std::string& archive) const {
    return adapt_archive(folder.write("in", archive), landing);
  }

  [[nodiscard]] std::string verdict(const std::string& archive) const {
    const auto adapted = adapt(archive);
    return adapted ? "accepted" : adapted.error().cause;
  }

  [[nodiscard]] Files adapted() const {
    Tar tar = must(adapt(packed(files, {"--format=pax"})));
    std::string all;
    for (std::string_view piece = tar.next(); !piece.empty(); piece = tar.next()) all += piece;
    CHECK(std::ssize(all) == tar.size().value);
    return unpacked(all);
  }

  TempDir folder;
  Files files = sample_checkpoint();
  Landing landing{.container = {.name = "wattle-2",
                                .task = {.image = "present", .cores = 1.5_cores},
                                .labels = {{"wattle.agent", "me"}},
                                .cgroup_parent = "jobs-b.slice"},
                  .id = "new",
                  .image = {.id = "id-of-present"},
                  .podman = {.cgroup_manager = "systemd",
                             .seccomp = true,
                             .capabilities = "CAP_CHOWN,CAP_KILL",
                             .volume_folder = "/volumes"}};
};

}  // namespace

TEST_CASE_FIXTURE(Archive, "a checkpoint becomes this agent's own container, without the old one's output") {
  Files result = adapted();
  const std::string config = result.at("config.dump");
  CHECK(value_at(config, "/id") == R"("new")");
  CHECK(value_at(config, "/name") == R"("wattle-2")");
  CHECK(value_at(config, "/cgroupParent") == R"("jobs-b.slice")");
  CHECK(value_at(config, "/labels") == R"({"from":"the image","wattle.agent":"me"})");
  CHECK(!contains(config + result.at("spec.dump"), "/old"));
  CHECK(value_at(result.at("spec.dump"), "/linux/resources/cpu/quota") == "150000");
  CHECK(value_at(result.at("spec.dump"), "/linux/resources/pids/limit") == "9");
  CHECK(result.at("checkpoint/cgroup.img") == cgroup_image("/jobs.slice/jobs-b.slice/libpod-new.scope"));
  CHECK((result.at("checkpoint/pages-1.img") == files.at("checkpoint/pages-1.img")));
  CHECK(!result.contains("ctr.log"));

  CHECK(value_at(config, "/namedVolumes/0/volumeName") == R"("new-0")");
  CHECK(value_at(result.at("spec.dump"), "/mounts/1/source") == R"("/volumes/new-0/_data")");
  CHECK(result["volumes/new-0.tar"] == "rows");

  landing.container.cgroup_parent.clear();
  landing.podman.cgroup_manager = "cgroupfs";
  CHECK(adapted().at("checkpoint/cgroup.img") == cgroup_image("/libpod_parent/libpod-new"));
}

TEST_CASE_FIXTURE(Archive, "the task's own mounts and devices pass, as this host would give them") {
  TaskSpec& task = landing.container.task;
  task.mounts = {{"/srv/data", "/data/", true}};
  task.devices = {"/dev/zero"};
  std::string& spec = files["spec.dump"];
  spec = patched(spec, R"({"destination": "/data", "type": "bind", "source": "/etc", "options": ["rw"]})",
                 "/mounts");
  spec = patched(spec, R"({"path": "/dev/zero", "type": "c", "major": 1, "minor": 5})", "/linux/devices");
  spec = patched(spec, R"({"allow": true, "type": "c", "major": 1, "minor": 5})", "/linux/resources/devices");
  spec = patched(spec, R"({"hooks": {"prestart": [{"path": "/bin/hook"}]}})");
  const std::string result = adapted().at("spec.dump");
  CHECK(value_at(result, "/mounts/2/source") == R"("/srv/data")");
  CHECK(value_at(result, "/mounts/2/options/0") == R"("ro")");
  CHECK(!contains(result, "/bin/hook"));
}

TEST_CASE_FIXTURE(Archive, "a checkpoint that asks for more than its task is refused") {
  struct Case {
    const char *file, *patch, *pointer, *words;
  };
  const Case cases[] = {
      {"config.dump", R"({"rootfsImageID": "other"})", "", "another image"},
      {"config.dump", R"({"user": "1000"})", "", "the user"},
      {"config.dump", R"({"privileged": true})", "", "privileged"},
      {"config.dump", R"({"PRIVILEGED": true})", "", "PRIVILEGED"},
      {"config.dump", R"({"rootfs": "/"})", "", "rootfs"},
      {"config.dump", R"({"host_port": 22, "protocol": "tcp"})", "/newPortMappings", "newPortMappings"},
      {"config.dump", R"({"dest": "/v", "options": ["volume-opt=device=/"]})", "/namedVolumes",
       "a volume with"},
      {"spec.dump", R"({"destination": "/host", "type": "bind", "source": "/"})", "/mounts", "the mount"},
      {"spec.dump", R"({"destination": "/host", "type": "tmpfs", "options": ["rbind"]})", "/mounts",
       "the mount"},
      {"spec.dump", R"({"destination": "/disk", "type": "ext4", "source": "/dev/sda"})", "/mounts",
       "the mount"},
      {"spec.dump", R"({"path": "/dev/zero", "type": "c", "major": 1, "minor": 5})", "/linux/devices",
       "the device"},
      {"spec.dump", R"({"allow": true, "access": "rwm"})", "/linux/resources/devices", "other devices"},
      {"spec.dump", R"("CAP_SYS_ADMIN")", "/process/capabilities/ambient", "CAP_SYS_ADMIN"},
      {"spec.dump", R"({"linux": {"namespaces": [{"type": "mount"}]}})", "", "a shared ipc"},
      {"spec.dump", R"({"linux": {"seccomp": null}})", "", "no seccomp"},
      {"spec.dump", R"({"linux": 7, "process": [], "mounts": "x"})", "", "it comes with"}};
  for (const Case& each : cases) {
    Files changed = files;
    changed[each.file] = patched(changed[each.file], each.patch, each.pointer);
    CHECK_MESSAGE(contains(verdict(packed(changed)), each.words), std::string(each.patch));
  }
}

TEST_CASE_FIXTURE(Archive, "a damaged checkpoint is refused, with what is wrong") {
  const std::string whole = packed(files);
  CHECK(verdict(whole) == "accepted");
  for (const std::size_t length : {std::size_t{0}, std::size_t{100'000}, whole.size() - 1024})
    CHECK(verdict(whole.substr(0, length)) == "it is cut short");
  CHECK(verdict("X" + whole.substr(1)) == "it is not a plain tar archive");
  CHECK(
      contains(verdict(packed(files, {"-P", "--transform=s,ctr.log,checkpoint/../../x,"})), "lies outside"));
  CHECK(contains(verdict(packed(files, {"--transform=s,ctr.log,spec.dump,"})), "twice"));
  CHECK(contains(verdict(packed(files, {"--transform=s,spec.dump,gone,"})), "lacks spec.dump"));
  CHECK(contains(verdict(packed(files, {"-P", "/proc/self"})), "neither a file nor a folder"));
  files["spec.dump"] = R"({"a":)" + std::string(100'000, '[') + std::string(100'000, ']') + "}";
  CHECK(verdict(packed(files)) == "its spec.dump is damaged");
}

TEST_CASE("processes keep their place inside the container's cgroup") {
  const std::string image = cgroup_image("/a/libpod-0ld", "/inner");
  const std::string group = "/" + std::string(200, 'b');
  CHECK(must(regrouped(image, "0ld", group)) == cgroup_image(group, "/inner"));
  CHECK(!regrouped(image, "another", group));
  CHECK(!regrouped(image.substr(0, image.size() - 1), "0ld", group));
}

TEST_CASE("a file past 8 GiB keeps its size, in both of tar's ways to say it") {
  constexpr Bytes size = 9_GiB;
  const TempDir folder;
  const auto sparse = [&](const std::string& head) {
    const auto file = folder.write("big.tar", head);
    std::filesystem::resize_file(file, head.size() + size.value + 1024);
    return file;
  };
  Tar big;
  big.entries = {{.name = "pages", .size = size.value}};
  const auto binary = sparse(std::string(big.next()));
  CHECK(contains(must(platform::run({.argv = {"tar", "tvf", binary}})).out, std::to_string(size.value)));
  CHECK(must(Tar::open(binary)).entries.at(0).size == size.value);

  const std::string extended =
      packed({{"pages", ""}}, {"--format=pax", fmt::format("--pax-option=size:={}", size.value)});
  CHECK(must(Tar::open(sparse(extended.substr(0, extended.size() - 1024)))).entries.at(0).size == size.value);
}

TEST_CASE("only the CPU flags that programs can use must match") {
  const TempDir procfs;
  procfs.write("cpuinfo",
               "processor\t: 0\nflags\t\t: sse2 pti avx2 hypervisor novel md_clear\nbugs\t\t: mds\n");
  CHECK(program_cpu_flags(procfs.path()) == "avx2 novel sse2");

  procfs.write("cpuinfo",
               "processor\t: 0\nBogoMIPS\t: 50.00\nFeatures\t: fp asimd evtstrm sve atomics ssbs\n"
               "CPU implementer\t: 0x41\nCPU architecture: 8\n");
  CHECK(program_cpu_flags(procfs.path()) == "asimd atomics fp sve");
}

TEST_CASE("a checkpoint does not go to a kernel with pages of another size") {
  const PodmanInfo podman{.architecture = "arm64", .cgroup_version = "v2", .runtime = "runc"};
  const auto host = [&](int page) { return CheckpointFacts{checkpoint_platform(podman, Bytes{page})}; };
  CHECK(host(4096).platform == "arm64 runc cgroup-v2");
  CHECK(can_restore(host(65536), host(65536)));
  CHECK_FALSE(can_restore(host(4096), host(65536)));
}

}  // namespace wattle::test
