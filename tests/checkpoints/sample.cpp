#include "tests/checkpoints/sample.hpp"

#include <nlohmann/json.hpp>

#include "platform/files.hpp"
#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using nlohmann::json;

constexpr const char* config = R"({
  "id": "0ld", "name": "wattle-1", "rootfsImageID": "id-of-present", "rootfsImageName": "present",
  "privileged": false, "Dependencies": null, "cgroupParent": "a.slice", "logPath": "/old/ctr.log",
  "pid_file": "/old/pidfile", "labels": {"wattle.agent": "another", "from": "the image"},
  "namedVolumes": [{"volumeName": "abc", "dest": "/var/db", "options": ["nosuid"]}]})";

constexpr const char* spec = R"({
  "process": {"user": {"uid": 0}, "capabilities": {"bounding": ["CAP_CHOWN", "CAP_KILL"]}},
  "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
             {"destination": "/etc/hosts", "type": "bind", "source": "/old/hosts", "options": ["bind"]},
             {"destination": "/var/db", "type": "bind", "source": "/old/abc/_data", "options": ["rbind"]}],
  "linux": {
    "resources": {"devices": [{"allow": false, "access": "rwm"}], "cpu": {"quota": 900000}, "pids": {"limit": 9}},
    "namespaces": [{"type": "pid"}, {"type": "network", "path": "/run/netns/old"}, {"type": "ipc"},
                   {"type": "uts"}, {"type": "mount"}],
    "seccomp": {"defaultAction": "SCMP_ACT_ERRNO"}}})";

std::string varint(std::size_t value) {
  const auto low = static_cast<char>(value % 128);
  return value < 128 ? std::string{low}
                     : std::string{static_cast<char>(low | 128), static_cast<char>(value / 128)};
}

std::string field(int number, const std::string& bytes) {
  return varint(number * 8 + 2) + varint(bytes.size()) + bytes;
}

void run_tar(const std::vector<std::string>& argv) {
  const auto exit = must(platform::run({.argv = argv}));
  REQUIRE_MESSAGE(exit.succeeded(), exit.err);
}

}  // namespace

std::string cgroup_image(const std::string& group, const std::string& below) {
  const std::string member = field(1, "") + field(2, group + below) + "\x18" + varint(group.size());
  const std::string unmanaged = field(1, "misc") + field(2, "/");
  const std::string folder = field(1, group.substr(1)) + field(3, field(1, "cgroup.procs"));
  const std::string message = field(1, "\x08\x02" + field(2, member) + field(2, unmanaged)) +
                              field(2, field(1, "") + field(2, folder));
  const auto length = static_cast<std::uint32_t>(message.size());
  return "MAGICS.." + std::string(reinterpret_cast<const char*>(&length), sizeof length) + message;
}

Files sample_checkpoint() {
  std::string pages;
  while (pages.size() < 200'000) pages += std::to_string(pages.size());
  return {{"config.dump", config},
          {"spec.dump", spec},
          {"ctr.log", "old output"},
          {"network.status", ""},
          {"volumes/abc.tar", "rows"},
          {"checkpoint/pages-1.img", pages},
          {"checkpoint/cgroup.img", cgroup_image("/a.slice/libpod-0ld.scope")}};
}

std::string packed(const Files& files, const std::vector<std::string>& flags) {
  const TempDir folder;
  std::vector<std::string> argv{"tar", "-b1", "-C", folder.path(), "-cf", folder / "packed"};
  argv.insert(argv.end(), flags.begin(), flags.end());
  for (const auto& [name, content] : files) {
    folder.write(name, content);
    argv.push_back(name);
  }
  run_tar(argv);
  return must(platform::read_file(folder / "packed", 8_MiB));
}

Files unpacked(const std::string& archive) {
  const TempDir packed;
  const TempDir folder;
  run_tar({"tar", "-C", folder.path(), "-xf", packed.write("packed", archive)});
  Files files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path()))
    if (entry.is_regular_file())
      files[entry.path().lexically_relative(folder.path())] = must(platform::read_file(entry.path()));
  return files;
}

std::string patched(const std::string& document, const std::string& patch, const std::string& pointer) {
  json changed = json::parse(document);
  if (pointer.empty())
    changed.merge_patch(json::parse(patch));
  else
    changed[json::json_pointer(pointer)].push_back(json::parse(patch));
  return changed.dump();
}

std::string value_at(const std::string& document, const std::string& pointer) {
  const json parsed = json::parse(document);
  const json::json_pointer place(pointer);
  return parsed.contains(place) ? parsed.at(place).dump() : "";
}

}  // namespace wattle::test
