#include "platform/switches/ipmi.hpp"

#include <cstdlib>

#include "core/text.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace platform;

namespace {

/// An ipmi_sim, which has only cipher suite 3, in front of a host that sleeps.
struct SimulatedBmc {
  TempDir dir;
  IpmiSwitch settings{.address = "127.0.0.1", .user = "wattle", .password_file = dir / "host.password"};

  ~SimulatedBmc() { CHECK(lab({"lab_teardown"}).succeeded()); }

  [[nodiscard]] Exit lab(std::vector<std::string> call) const {
    call.insert(call.begin() + 1, dir.path());
    call.insert(call.begin(), source_dir() / "scripts/lib/lab.sh");
    return run({.argv = call, .deadline = 2min}).value_or(Exit{.code = -1});
  }

  bool start() {
    if (const Exit checked = lab({"lab_check_bmc"}); !checked.succeeded()) {
      skip_aloud(trimmed(checked.err));
      return false;
    }
    const Exit started = lab({"lab_bmc_start", "host", "sleep", "600"});
    REQUIRE_MESSAGE(started.succeeded(), started.err);
    settings.port = static_cast<std::uint16_t>(std::stoi(started.out));
    return true;
  }

  [[nodiscard]] bool host_runs() const { return lab({"lab_pid", "host"}).succeeded(); }
};

}  // namespace

TEST_CASE_FIXTURE(SimulatedBmc, "a host is switched on through ipmitool, with the suite that works") {
  if (!start()) return;
  Bmc bmc(settings);
  CHECK_FALSE(must(bmc.is_on()));
  CHECK(bmc.cipher_suite() == 3);
  CHECK_FALSE(host_runs());
  must(bmc.power_on());
  CHECK(host_runs());
  CHECK(must(bmc.is_on()));
  must(bmc.power_on());
  REQUIRE(lab({"lab_stop", "host"}).succeeded());
  CHECK_FALSE(must(bmc.is_on()));
}

TEST_CASE_FIXTURE(SimulatedBmc, "a password file from Windows works") {
  if (!start()) return;
  const std::string password(trimmed(must(read_file(settings.password_file))));
  settings.password_file = dir.write("saved", "\xef\xbb\xbf" + password + "\r\n\r\n");
  CHECK(Bmc(settings).is_on());
}

TEST_CASE_FIXTURE(SimulatedBmc, "each failure names its cause, and none switches the host on") {
  if (!start()) return;
  const auto cause = [](const IpmiSwitch& changed) {
    const auto result = Bmc(changed).power_on();
    return result ? "none" : result.error().cause;
  };
  IpmiSwitch changed = settings;
  changed.password_file = dir.write("wrong", "wrong");
  CHECK(cause(changed) == "it refuses the password");
  (changed = settings).user = "nobody";
  CHECK(cause(changed) == "it does not know the user");
  (changed = settings).cipher_suite = 17;
  CHECK(cause(changed) == "it refuses the cipher suite");
  CHECK_FALSE(host_runs());

  REQUIRE(lab({"lab_signal", "host.bmc", "STOP"}).succeeded());
  CHECK(contains(Bmc(settings, 300ms).is_on().error().cause, "does not answer"));
}

TEST_CASE("a BMC that will not switch on a running host has done its job") {
  const TempDir dir;
  std::filesystem::permissions(dir.write("ipmitool", R"sh(#!/bin/sh
case "$IPMITOOL_PASSWORD: $*" in
  *:*hunter*) exit 1 ;; # The password must not be among the arguments.
  hunter:*status) echo "Chassis Power is $(cat "${0%/*}/state")" ;;
  hunter:*on) echo 'Set Chassis Power Control to Up/On failed: Command not supported in present state' >&2; exit 1 ;;
esac
)sh"),
                               std::filesystem::perms::owner_all);
  const char* inherited = std::getenv("PATH");
  const std::string path = inherited != nullptr ? inherited : "/usr/bin:/bin";
  setenv("PATH", (dir.path().string() + ":" + path).c_str(), 1);
  Bmc bmc({.address = "bmc.invalid", .user = "wattle", .password_file = dir.write("password", "hunter")});
  dir.write("state", "on");
  CHECK(bmc.power_on());
  dir.write("state", "off");
  CHECK_FALSE(bmc.power_on());
  setenv("PATH", path.c_str(), 1);
}

TEST_CASE("what an operator typed cannot pass as an option, and no error quotes the password") {
  const TempDir dir;
  const IpmiSwitch sound{
      .address = "bmc-1.example", .user = "ADMIN", .password_file = dir.write("good", "a b\n")};
  CHECK(validate(sound));
  const auto refused = [&](auto IpmiSwitch::*field, const auto& value) {
    IpmiSwitch changed = sound;
    changed.*field = value;
    const auto result = validate(changed);
    return !result && !contains(describe(result.error()), "hunter");
  };
  for (const char* address : {"", "-o", "a b", "a;b", "bmc:623"})
    CHECK(refused(&IpmiSwitch::address, address));
  for (const char* user : {"", "-f", "a\nb", "seventeen-letters"}) CHECK(refused(&IpmiSwitch::user, user));
  CHECK(refused(&IpmiSwitch::cipher_suite, 1));
  CHECK(refused(&IpmiSwitch::password_file, "relative"));
  CHECK(refused(&IpmiSwitch::password_file, dir / "missing"));
  for (const char* content : {"\n", "admin\nhunter\n", "hunter-hunter-hunter-2"})
    CHECK(refused(&IpmiSwitch::password_file, dir.write("bad", content)));
}

}  // namespace wattle::test
