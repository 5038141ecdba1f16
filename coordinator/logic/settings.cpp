#include "coordinator/logic/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "coordinator/logic/migration/policy.hpp"
#include "coordinator/logic/placement/policy.hpp"
#include "coordinator/logic/power/policy.hpp"
#include "core/policy_names.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

using Names = std::vector<std::string_view>;

Names scaling_choices() {
  Names names{"per-host"};
  names.insert(names.end(), scaling_policy_names.begin(), scaling_policy_names.end());
  return names;
}

Names signals() { return {"auto", "price", "carbon", "none"}; }

template <std::string Settings::*field, Names (*choices)()>
constexpr SettingKey choice(std::string_view name, std::string_view help) {
  return {name, help, [](const Settings& settings) { return settings.*field; },
          [](Settings& settings, std::string_view text) -> Result<> {
            const Names names = choices();
            if (std::find(names.begin(), names.end(), text) == names.end()) {
              return fail(fmt::format("there is no policy \"{}\"", text), "",
                          fmt::format("choose one of {}", fmt::join(names, ", ")));
            }
            settings.*field = text;
            return {};
          }};
}

template <Duration Settings::*field, int least_ms, int most_hours>
constexpr SettingKey duration(std::string_view name, std::string_view help) {
  return {name, help, [](const Settings& settings) { return to_text(settings.*field); },
          [](Settings& settings, std::string_view text) -> Result<> {
            const Duration least = 1ms * least_ms;
            const Duration most = 1h * most_hours;
            const auto value = parse_duration(text);
            if (!value) return fail(value.error());
            if (*value < least || *value > most) {
              return fail(fmt::format("{} is out of range", text), "",
                          fmt::format("give {} to {}", to_text(least), to_text(most)));
            }
            settings.*field = *value;
            return {};
          }};
}

template <class Count>
Result<> set_count(Count& count, std::string_view text, std::uint32_t least, std::uint32_t most) {
  return parse_whole_number(text, least, most).map([&](std::uint32_t value) { count = value; });
}

template <std::uint32_t Settings::*field, std::uint32_t least, std::uint32_t most>
constexpr SettingKey count(std::string_view name, std::string_view help) {
  return {name, help, [](const Settings& settings) { return std::to_string(settings.*field); },
          [](Settings& settings, std::string_view text) {
            return set_count(settings.*field, text, least, most);
          }};
}

template <std::optional<std::uint32_t> Settings::*field, std::uint32_t least, std::uint32_t most>
constexpr SettingKey count_or_auto(std::string_view name, std::string_view help) {
  return {
      name, help,
      [](const Settings& settings) { return settings.*field ? std::to_string(*(settings.*field)) : "auto"; },
      [](Settings& settings, std::string_view text) -> Result<> {
        if (text != "auto") return set_count(settings.*field, text, least, most);
        (settings.*field).reset();
        return {};
      }};
}

template <const SettingKey& key, bool Settings::*named>
constexpr SettingKey naming() {
  return {key.name, key.help, key.get, [](Settings& settings, std::string_view text) {
            return key.set(settings, text).map([&] { settings.*named = true; });
          }};
}

constexpr SettingKey placement =
    choice<&Settings::placement, placement_policy_names>("placement", "which host a task goes to");
constexpr SettingKey migration =
    choice<&Settings::migration, migration_policy_names>("migration", "which running tasks move, and where");
constexpr SettingKey idle =
    choice<&Settings::idle, idle_policy_names>("idle", "what becomes of an empty host");

// Whoever sets one of these keys means it to have an effect, and the default policies do not read them.
void select_reader_of(std::string_view key, Settings& settings) {
  const Settings usual;
  if (key == "placement.last_resort" && !settings.placement_named && settings.placement == usual.placement)
    settings.placement = "elastic";
  if (is_among(key, {"migration.overload", "migration.underload"}) && !settings.migration_named &&
      settings.migration == usual.migration)
    settings.migration = "elastic";
  if (key == "power.idle_time" && !settings.idle_named && settings.idle == usual.idle)
    settings.idle = "off-after";
}

constexpr SettingKey learning{
    "learning", "with off, nothing is concluded from earlier runs or from the cluster's rhythm",
    [](const Settings& settings) -> std::string { return settings.learns ? "on" : "off"; },
    [](Settings& settings, std::string_view text) -> Result<> {
      if (text != "on" && text != "off") return fail(in_quotes(text) + " is neither on nor off");
      settings.learns = text == "on";
      return {};
    }};

constexpr SettingKey mode{
    "mode", "with advise, wattle only runs jobs, and says what else it would do",
    [](const Settings& settings) -> std::string { return settings.advises ? "advise" : "act"; },
    [](Settings& settings, std::string_view text) -> Result<> {
      if (text != "act" && text != "advise")
        return fail("there is no mode " + in_quotes(text), "", "choose act or advise");
      settings.advises = text == "advise";
      return {};
    }};

constexpr SettingKey off_hours{
    "power.off_hours",
    "when hosts may be off, in the coordinator's time zone, like \"Mon-Fri 19:00-07:00, Sat-Sun\"",
    [](const Settings& settings) { return settings.off_hours.text(); },
    [](Settings& settings, std::string_view text) {
      return Hours::parse(text).map([&](Hours hours) { settings.off_hours = std::move(hours); });
    }};

constexpr SettingKey power_cap{
    "power.cap", "the most that all hosts together may draw, like 12kW",
    [](const Settings& settings) {
      return settings.power_cap ? fmt::format("{:.0f}W", settings.power_cap->value) : "none";
    },
    [](Settings& settings, std::string_view text) -> Result<> {
      if (text == "none") {
        settings.power_cap.reset();
        return {};
      }
      const auto cap = parse_watts(text);
      if (!cap) return fail(cap.error());
      if (*cap < Watts{1})
        return fail("a cap under 1W would let nothing run", "", "to lift the cap, give none");
      settings.power_cap = Watts{std::floor(cap->value)};
      return {};
    }};

constexpr SettingKey links{
    "placement.links", "the links that unreal places within, like \"rack1 rack2 1Gbit/s 2ms\"",
    [](const Settings& settings) { return links_text(settings.links); },
    [](Settings& settings, std::string_view text) {
      return parse_links(text).map([&](std::vector<NetworkLink> all) { settings.links = std::move(all); });
    }};

constexpr int a_week = 7 * 24;

constexpr std::array keys{
    mode,
    naming<placement, &Settings::placement_named>(),
    choice<&Settings::scaling, scaling_choices>("scaling",
                                                "how CPU limits are set; per-host asks each agent's file"),
    naming<migration, &Settings::migration_named>(),
    naming<idle, &Settings::idle_named>(),
    learning,
    duration<&Settings::slot, 500, 1>("slot", "the pace of scaling and placement"),
    count<&Settings::slack_percent, 0, 100>(
        "placement.slack", "the percent of a job's slack that the planner may spend on waiting"),
    duration<&Settings::max_wait, 0, a_week>(
        "placement.max_wait", "the longest that the planner holds back a job that has no deadline"),
    choice<&Settings::follows, signals>(
        "placement.follow", "which series the planner moves work by; auto is the price if there is one"),
    count<&Settings::last_resort_percent, 0, 100>(
        "placement.last_resort",
        "the percent of its cores to which elastic fills a host when none is left to wake"),
    count<&Settings::overcommit_percent, 0, 50>(
        "placement.overcommit",
        "the percent of requested cores that a host may lack; the planner ignores it"),
    links,
    duration<&Settings::half_life, 1000, 365 * 24>(
        "queue.half_life", "how soon a user's past use counts half in the order of the queue"),
    duration<&Settings::patience, 0, 365 * 24>(
        "queue.patience", "how long a job waits while smaller ones pass it, before room is kept for it"),
    count<&Settings::overload_percent, 1, 101>(
        "migration.overload", "the percent of a host's cores from which tasks leave it; 101 is never"),
    count<&Settings::underload_percent, 0, 100>("migration.underload",
                                                "the percent of a host's cores up to which it is emptied"),
    count<&Settings::max_moves_per_day, 0, 10'000>("migration.max_per_day",
                                                   "the most times that one task begins to move in 24 hours"),
    duration<&Settings::move_timeout, 1000, 24>(
        "migration.timeout",
        "how long a move's target may take to get ready, and again to fetch the checkpoint"),
    duration<&Settings::heartbeat, 100, 1>("hosts.heartbeat",
                                           "how often an agent reports when nothing changes"),
    duration<&Settings::silent_after, 1000, 24>(
        "hosts.silent_after", "the silence after which a host gets no work; at least three heartbeats count"),
    duration<&Settings::lost_after, 1000, a_week>("hosts.lost_after",
                                                  "the silence after which tasks with retries run elsewhere"),
    count<&Settings::max_failures, 0, 10'000>(
        "hosts.max_failures",
        "the quick failures in a row after which a host is closed for an hour; 0 is never"),
    duration<&Settings::idle_time, 0, a_week>("power.idle_time",
                                              "how long a host is empty before off-after switches it off"),
    duration<&Settings::min_on, 0, a_week>("power.min_on", "the least time on"),
    duration<&Settings::min_off, 0, 24>("power.min_off", "the least time off"),
    count<&Settings::max_cycles_per_day, 0, 10'000>("power.max_cycles_per_day",
                                                    "the most times that one host goes off in 24 hours"),
    count_or_auto<&Settings::max_booting, 1, 100'000>(
        "power.max_booting", "the most hosts that boot at once; auto is a fifth of them, and at least 8"),
    count<&Settings::spare_hosts, 0, 100'000>("power.spare_hosts", "how many empty hosts are kept on"),
    off_hours,
    power_cap,
    duration<&Settings::max_reservation, 0, 365 * 24>(
        "power.max_reservation", "the longest for which one who is no operator may reserve a host"),
    duration<&Settings::boot_timeout, 1000, 24>("power.boot_timeout",
                                                "when a host that does not wake is a fault"),
    duration<&Settings::shutdown_timeout, 1000, 24>("power.shutdown_timeout",
                                                    "when a host that does not go off is a fault"),
    duration<&Settings::wol_settle, 1000, 1>("power.wol_settle",
                                             "the silence after which a Wake-on-LAN host counts as off"),
};

}  // namespace

std::span<const SettingKey> setting_keys() { return keys; }

Result<std::string> apply_setting(Settings& settings, std::string_view name, std::string_view text) {
  Names names;
  for (const SettingKey& key : keys) {
    names.push_back(key.name);
    if (key.name != name) continue;
    if (auto set = key.set(settings, text); !set) {
      return fail(fmt::format("cannot set {}", name), set.error().what, set.error().cure);
    }
    select_reader_of(name, settings);
    return key.get(settings);
  }
  const std::string_view meant = nearest(name, names);
  return fail(fmt::format("there is no setting \"{}\"", name), "",
              meant.empty() ? "`wattle policy show` lists them" : fmt::format("did you mean {}?", meant));
}

}  // namespace wattle::coordinator
