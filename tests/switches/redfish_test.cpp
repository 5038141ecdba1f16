#include "platform/switches/redfish.hpp"

#include "tests/switches/failure.hpp"
#include "tests/switches/fake_bmc.hpp"

namespace wattle::test {
namespace {

using platform::HttpReply;
using platform::RedfishBmc;
using Posts = std::vector<std::string>;

constexpr const char* off = R"("Off")";
constexpr const char* on = R"("On")";

Posts one_reset(const std::string& type) { return {R"(/redfish/v1/reset {"ResetType":")" + type + "\"}"}; }

TEST_CASE("a Redfish host is read and switched on once, with no session taken") {
  FakeBmc fake;
  RedfishBmc bmc(fake.settings());
  CHECK_FALSE(must(bmc.is_on()));
  for (int tries = 0; tries < 3; ++tries) must(bmc.power_on());
  CHECK(must(bmc.is_on()));
  CHECK(fake.posts == one_reset("On"));
}

TEST_CASE("the allowed ways to reset are found wherever they are, and the power button is never pushed") {
  FakeBmc fake;
  RedfishBmc bmc(fake.settings());
  const std::string target = fake.reset_action;
  const auto posts_for = [&](const std::string& more) {
    fake.state = off;
    fake.posts.clear();
    fake.reset_action = target + ", " + more;
    const auto result = bmc.power_on();
    CHECK(contains(why_not(result), "no safe way") == fake.posts.empty());
    return fake.posts;
  };
  const std::string listed = R"("ResetType@Redfish.AllowableValues": )";
  CHECK(posts_for(listed + R"(["PushPowerButton", "ForceOn", "On"])") == one_reset("On"));
  CHECK(posts_for(listed + R"(["ForceOff", "ForceOn"])") == one_reset("ForceOn"));
  CHECK(posts_for(listed + R"(["PushPowerButton", "PowerCycle", "ForceRestart"])").empty());
  CHECK(posts_for(listed + "[]") == one_reset("On"));

  const std::string linked = R"("@Redfish.ActionInfo": "/redfish/v1/info")";
  CHECK(posts_for(linked) == one_reset("On"));
  fake.replies["info"] = {200, R"({"Parameters": [{"Name": "Delay", "AllowableValues": ["On"]},
                                                  {"Name": "ResetType", "AllowableValues": ["ForceOn"]}]})"};
  CHECK(posts_for(linked) == one_reset("ForceOn"));
}

TEST_CASE("a reset is judged by its status, and a refusal by the state after it") {
  FakeBmc fake;
  RedfishBmc bmc(fake.settings());
  const auto outcome = [&](const HttpReply& reply, const char* state_after) {
    fake.state = off;
    fake.on_reset = [&] {
      fake.state = state_after;
      return reply;
    };
    return bmc.power_on();
  };
  const auto message = [](const std::string& id) {
    return R"({"error": {"@Message.ExtendedInfo": [{"MessageID": "iLO.0.10.)" + id + "\"}]}}";
  };
  CHECK(outcome({200, message("Success")}, off));
  CHECK(outcome({202, "{}"}, off));
  for (const int status : {400, 409}) {
    const HttpReply refusal{status, message("InvalidOperationForSystemState")};
    CHECK(outcome(refusal, on));
    CHECK(outcome(refusal, R"("PoweringOn")"));
    CHECK(contains(why_not(outcome(refusal, off)), "InvalidOperationForSystemState; try again"));
    CHECK_FALSE(outcome(refusal, R"("PoweringOff")"));
  }
  CHECK(contains(why_not(outcome({403, message("OemLicenseNotPassed")}, off)), "licence"));
}

TEST_CASE("a state that is unknown, or on its way down, is not off") {
  FakeBmc fake;
  RedfishBmc bmc(fake.settings());
  for (const char* state : {R"("PoweringOff")", R"("Paused")"}) {
    fake.state = state;
    CHECK(must(bmc.is_on()));
  }
  for (const char* state : {"null", "0", R"("")", R"("Unknown")"}) {
    fake.state = state;
    CHECK(contains(why_not(bmc.is_on()), "cannot read the power state"));
  }
  must(bmc.power_on());
  CHECK(fake.posts == one_reset("On"));
}

TEST_CASE("of several systems, only a named one is switched") {
  FakeBmc fake;
  fake.replies["all"] = {
      200, R"({"Members": [{"@odata.id": "/redfish/v1/all/other"}, {"@odata.id": "/redfish/v1/all/node"}]})"};
  fake.replies["all/other"] = {200, R"({"PowerState": "On"})"};
  RedfishSwitch settings = fake.settings();
  CHECK(contains(why_not(RedfishBmc(settings).power_on()), "--redfish-system"));
  CHECK(fake.posts.empty());
  for (const char* name : {"node", "ab-12"}) {
    settings.system = name;
    CHECK_FALSE(must(RedfishBmc(settings).is_on()));
  }
}

TEST_CASE("the password goes only to a trusted BMC, and a refused one is not sent again") {
  FakeBmc fake;
  const FakeBmc other;
  RedfishSwitch settings = fake.settings();
  const std::string pin = must(platform::parse_fingerprint(settings.pin));
  for (const std::string& wrong : {std::string(), other.settings().pin}) {
    settings.pin = wrong;
    const std::string message = why_not(RedfishBmc(settings).is_on());
    CHECK((contains(message, pin) && contains(message, "--redfish-pin")));
  }
  CHECK(fake.requests == 0);

  settings.pin.clear();
  settings.ca_file = fake.server.certificate();
  RedfishBmc bmc(settings);
  fake.replies["reset"] = {307, "", {{"Location", other.server.origin() + "/redfish/v1/reset"}}};
  CHECK(contains(why_not(bmc.power_on()), "307"));
  fake.reset_action = R"("target": ")" + other.server.origin() + "/redfish/v1/reset\"";
  CHECK(contains(why_not(bmc.power_on()), "is not a path"));
  CHECK(other.requests == 0);

  fake.dir.write("password", "guess");
  CHECK(contains(why_not(bmc.is_on()), "password file"));
  fake.requests = 0;
  CHECK_FALSE(bmc.power_on());
  CHECK(fake.requests == 0);
  fake.dir.write("password", "open sesame");
  CHECK(bmc.is_on());
}

TEST_CASE("a Redfish switch is checked as typed, and no error quotes a password") {
  const TempDir dir;
  const RedfishSwitch sound{
      .url = "https://bmc.invalid", .user = "root", .password_file = dir.write("p", "x")};
  const auto with = [&](std::string RedfishSwitch::*field, const std::string& value) {
    RedfishSwitch changed = sound;
    changed.*field = value;
    auto result = platform::normalised(changed);
    CHECK(!contains(why_not(result), "hunter"));
    return result;
  };
  for (const char* url : {"BMC.invalid", "https://bmc.invalid:443/redfish/v1/"})
    CHECK(must(with(&RedfishSwitch::url, url)) == sound);
  for (const char* url :
       {"", "http://bmc.invalid", "https://a:hunter@bmc.invalid", "bmc.invalid/redfish/v1/Systems/2"})
    CHECK_FALSE(with(&RedfishSwitch::url, url));
  CHECK_FALSE(with(&RedfishSwitch::user, "root:hunter"));
  CHECK_FALSE(with(&RedfishSwitch::pin, "abc"));
  CHECK_FALSE(with(&RedfishSwitch::password_file, "relative"));
  CHECK_FALSE(with(&RedfishSwitch::ca_file, dir / "missing"));
}

TEST_CASE("every captured BMC is read and switched on") {
  const auto folder = source_dir() / "../shared/data/captures/redfish";
  if (!std::filesystem::exists(folder)) return skip_aloud("the captures of real machines are not here");
  const std::map<std::string, std::string> systems{
      {"dell-a", "System.Embedded.1"}, {"dell-b", "System.Embedded.1"},   {"supermicro", "1"},
      {"nvidia-gb200", "System_0"},    {"hpe-dl380a-gen12", "1"},         {"hpe-dl360", "1"},
      {"openbmc", "system"},           {"dmtf-rackmount1", "437XR1138R2"}};
  FakeBmc fake;
  RedfishSwitch settings = fake.settings();
  for (const auto& entry : systems) {
    CAPTURE(entry.first);
    fake.capture = folder / entry.first;
    fake.state = off;
    fake.posts.clear();
    settings.system = entry.first == "nvidia-gb200" ? entry.second : "";
    RedfishBmc bmc(settings);
    CHECK_FALSE(must(bmc.is_on()));
    must(bmc.power_on());
    CHECK(must(bmc.is_on()));
    CHECK(fake.posts == Posts{"/redfish/v1/Systems/" + entry.second +
                              R"(/Actions/ComputerSystem.Reset {"ResetType":"On"})"});
  }
}

}  // namespace
}  // namespace wattle::test
