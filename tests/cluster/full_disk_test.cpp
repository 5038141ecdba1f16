#include <sys/mount.h>

#include <fstream>

#include "tests/cluster/site.hpp"

namespace wattle::test {
namespace {

class SmallDisk {
 public:
  explicit SmallDisk(std::filesystem::path folder) : folder_(std::move(folder)) {
    std::filesystem::create_directory(folder_);
    REQUIRE(::mount("tmpfs", folder_.c_str(), "tmpfs", 0, "size=8m,mode=700") == 0);
  }
  SmallDisk(const SmallDisk&) = delete;
  ~SmallDisk() { ::umount2(folder_.c_str(), MNT_DETACH); }

  void fill() const { std::ofstream(folder_ / "filling", std::ios::app) << std::string((8_MiB).value, 'x'); }
  void empty() const { std::filesystem::remove(folder_ / "filling"); }

 private:
  std::filesystem::path folder_;
};

TEST_CASE("on a full disk the coordinator starts, a panic reaches the hosts, and no output is lost") {
  const auto site = Site::open();
  if (!site) return;
  const SmallDisk disk(site->folder / "coordinator");
  site->start_coordinator();
  site->add_host("a");
  const std::string id =
      site->ok(site->run("until test -e /shared/go; do sleep 0.1; done; echo out", {"--detach"}));
  site->until("it runs", [&] { return site->job(id) == "running"; });

  site->lab("lab_stop", {"coordinator"});
  disk.fill();
  site->start_coordinator();
  disk.fill();
  CHECK(contains(site->ok({"panic", "--reason", "the disk is full"}), "The store takes no writes"));
  site->until("its hands are off", [&] { return std::filesystem::exists(site->folder / "a/hands-off"); });
  CHECK(!site->wattle(site->run("true", {"--detach"})).succeeded());

  site->folder.write("shared/go", "");
  site->until("its log waits", [&] { return contains(site->job(id, "/reason"), "is sending its log"); });
  CHECK(contains(site->ok({"panic"}), "The store takes no writes"));
  disk.empty();
  site->ok({"wait", id});
  CHECK(site->ok({"logs", id}) == "out");
  CHECK(contains(site->ok({"events"}), "(the disk is full)"));
  site->ok({"resume"});
  site->until("it acts again", [&] { return !std::filesystem::exists(site->folder / "a/hands-off"); });
}

}  // namespace
}  // namespace wattle::test
