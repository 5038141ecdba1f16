// What people type, and the files that they edit.

#include "coordinator/logic/settings.hpp"
#include "core/text.hpp"
#include "platform/config/agent_config.hpp"
#include "platform/config/ci_config.hpp"
#include "platform/config/coordinator_config.hpp"
#include "platform/config/docker_spellings.hpp"
#include "platform/config/env_file.hpp"
#include "platform/config/job_file.hpp"
#include "platform/files.hpp"
#include "platform/grid/rate_source.hpp"
#include "platform/grid/series_file.hpp"
#include "platform/switches/inventory.hpp"
#include "platform/transport/keys.hpp"
#include "platform/url.hpp"
#include "tests/fuzz/parsers.hpp"

namespace wattle::fuzz {
namespace {

using namespace platform;

bool same(const auto& one, const auto& other) { return one && other && *one == *other; }

template <class T>
bool comes_back(Result<T> (*parse)(std::string_view), std::string_view text) {
  const Result<T> value = parse(text);
  insist(!value || same(parse(to_text(*value)), value), "a value reads back from its own text");
  return value.has_value();
}

bool quantities(std::string_view text) {
  const std::string shown = printable(text);
  insist(shown.find_first_of("\x1b\r") == std::string::npos, "printable text has no control in it");
  return any_took(comes_back(parse_duration, text), comes_back(parse_bytes, text),
                  comes_back(parse_cores, text), comes_back(parse_bit_rate, text), parse_time(text),
                  parse_watts(text), parse_whole_number(text, 0, 1000));
}

bool spellings(std::string_view text) {
  return any_took(parse_mount(text), parse_port(text), parse_device(text), comes_back(parse_address, text),
                  parse_url(text), parse_fingerprint(text), parse_public_key(text),
                  parse_rate_source(text, RateKind::price));
}

bool settings(std::string_view text) {
  bool took = false;
  for (const coordinator::SettingKey& key : coordinator::setting_keys()) {
    coordinator::Settings changed;
    const auto shown = apply_setting(changed, key.name, text);
    // The store holds that text, and a coordinator that cannot read it does not start.
    insist(!shown || same(apply_setting(changed, key.name, *shown), shown),
           "a setting reads back as it is stored");
    if (shown) std::ignore = changed.off_hours.at(Time{1'800'000'000s}, {});
    took |= shown.has_value();
  }
  return took;
}

bool job(std::string_view text) {
  const auto spec = parse_job(text, "job");
  if (spec) std::ignore = to_toml(*spec);
  return spec.has_value();
}

bool configs(std::string_view text) {
  const auto with = [&](const auto& read) {
    const auto file = TomlFile::parse(text, "config");
    return file && read(*file).has_value();
  };
  return any_took(with([](const TomlFile& file) { return parse_agent_config(file); }),
                  with(read_coordinator_config),
                  with([](const TomlFile& file) { return parse_ci_config(file, "/"); }),
                  with([](const TomlFile& file) { return read_inventory(file, "/inventory.toml"); }));
}

bool env(std::string_view bytes) {
  const auto text = decode_text(std::string(bytes));
  return text && parse_env_file(*text, "env");
}

bool series(std::string_view bytes) {
  const MemoryFile file(bytes);
  return read_series_file({.path = file.path()}, RateKind::carbon).has_value();
}

}  // namespace

void add_user_parsers(Parsers& parsers) {
  parsers.push_back({"quantities",
                     quantities,
                     {"1h30m", "4GiB", "0.25", "20Mbit/s", "120W", "2027-01-05T08:00:00.5+01:00"}});
  parsers.push_back({"spellings",
                     spellings,
                     {"/a:/b:ro", "53:53/udp", "/dev/dri", "[::1]:7420", "https://bmc.example:8443/x", "0.3",
                      std::string(64, 'a')}});
  parsers.push_back(
      {"settings", settings, {"mon-fri 19:00-07:00, sat, sun", "planner", "5m", "2000W", "80"}});
  parsers.push_back({"job",
                     job,
                     {R"(name = "a"
deadline = "2h"
after = [1]
max_parallel = 2
[[task]]
name = "web"
image = "web:1"
command = ["serve"]
count = 2
cores = 0.5
memory = "1GiB"
runtime = "1m"
env = { A = "b" }
mounts = ["/a:/b"]
ports = ["8080:80"]
gpus = 1
workdir = "/b"
health_command = ["true"]
)",
                      "[[task]]\nname = 'a'\nimage = 'a'\n[[task]]\nname = 'b'\nimage = "
                      "'b'\n[[link]]\nbetween = ['a', 'b']\ntraffic = '1Mbit/s'\n"}});
  parsers.push_back({"configs",
                     configs,
                     {"[host]\ncores = 4\nlabels = { a = 'b' }\n[allow]\nmounts = ['/srv']\nports = "
                      "['8000-8999']\n[meter]\nsource = 'rapl'\n",
                      "listen = '0.0.0.0:7420'\n[store]\nkeep_jobs = 500\n[[cap]]\nuser = 'a'\ncores = "
                      "2\n",
                      "[gitlab]\nurl = 'https://gitlab.example'\ntoken_file = '/t'\nprojects = "
                      "['a/b']\n[[pool]]\nhosts = 'a=b'\ntags = ['x']\n"}});
  parsers.push_back({"env",
                     env,
                     {"\xef\xbb\xbf# note\r\nexport A=1\r\n", std::string("\xff\xfe"
                                                                          "A\0=\0"
                                                                          "1\0",
                                                                          8)}});
  parsers.push_back(
      {"series",
       series,
       {"time,gCO2/kWh\n2027-01-05T08:00:00Z,300\n2027-01-05T09:00:00Z,250\n2027-01-05T10:00:00Z,280\n"}});
}

}  // namespace wattle::fuzz
