#include "agent/daemon/systemd.hpp"

#include <fmt/core.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <filesystem>
#include <limits>
#include <memory>

#include "core/text.hpp"
#include "platform/releaser.hpp"

namespace wattle::agent::systemd {
namespace {

using platform::Releaser;
using Bus = std::unique_ptr<sd_bus, Releaser<sd_bus_flush_close_unref>>;
using Message = std::unique_ptr<sd_bus_message, Releaser<sd_bus_message_unref>>;
using Sentences = std::vector<std::string>;

struct Object {
  const char* service;
  const char* path;
  const char* interface;
};
constexpr Object manager{"org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                         "org.freedesktop.systemd1.Manager"};
constexpr Object logind{"org.freedesktop.login1", "/org/freedesktop/login1",
                        "org.freedesktop.login1.Manager"};

// Without it, a systemd before 257 lets root override every lock.
constexpr std::uint64_t root_checks_inhibitors = 0x01;

Result<Bus> connect(int (*open)(sd_bus**)) {
  sd_bus* bus = nullptr;
  if (const int code = open(&bus); code < 0) return fail("cannot reach D-Bus", errno_text(-code));
  return Bus(bus);
}

template <class... Args>
Result<Message> call(const Bus& bus, const Object& object, const char* method, const char* types,
                     Args... args) {
  sd_bus_error error{};
  sd_bus_message* reply = nullptr;
  const int code = sd_bus_call_method(bus.get(), object.service, object.path, object.interface, method,
                                      &error, &reply, types, args...);
  if (code >= 0) return Message(reply);
  std::string cause = error.message != nullptr ? error.message : errno_text(-code);
  sd_bus_error_free(&error);
  return fail(fmt::format("{} of {} failed", method, object.service), std::move(cause));
}

// Calls a method that returns an array, and `read_one` until that returns 0.
template <class Read>
Result<> for_each(const Bus& bus, const char* method, const char* element, Read read_one) {
  const auto reply = call(bus, logind, method, "");
  if (!reply) return fail(reply.error());
  int code = sd_bus_message_enter_container(reply->get(), 'a', element);
  while (code > 0) code = read_one(reply->get());
  if (code < 0) return fail(fmt::format("logind's reply to {} cannot be read", method), errno_text(-code));
  return {};
}

std::optional<std::string> session_property(const Bus& bus, const char* path, const char* name) {
  const auto reply = call(bus, {logind.service, path, "org.freedesktop.DBus.Properties"}, "Get", "ss",
                          "org.freedesktop.login1.Session", name);
  const char* value = nullptr;
  if (!reply || sd_bus_message_read(reply->get(), "v", "s", &value) <= 0) return std::nullopt;
  return value;
}

Result<> go_down(const char* method) {
  const auto bus = connect(sd_bus_open_system);
  if (!bus) return fail(bus.error());
  const auto reply = call(*bus, logind, method, "t", root_checks_inhibitors);
  if (!reply) return fail(reply.error());
  return {};
}

}  // namespace

bool is_running() { return sd_booted() > 0; }

Result<> set_scope_quota(const std::string& group, const Quota& quota) {
  if (!group.ends_with(".scope") || !is_running()) return {};
  const bool of_a_user = group.find("/user@") != std::string::npos;
  if (of_a_user && group.find(fmt::format("/user@{}.service/", ::geteuid())) == std::string::npos) return {};

  const auto bus = connect(of_a_user ? sd_bus_open_user : sd_bus_open_system);
  if (!bus) return fail(bus.error());
  const std::uint64_t per_second = quota.microseconds ? *quota.microseconds * 1'000'000 / quota.period
                                                      : std::numeric_limits<std::uint64_t>::max();
  const std::string unit = std::filesystem::path(group).filename();
  const int until_reboot = 1;
  const auto reply = call(*bus, manager, "SetUnitProperties", "sba(sv)", unit.c_str(), until_reboot, 1,
                          "CPUQuotaPerSecUSec", "t", per_second);
  if (!reply) return fail(reply.error());
  return {};
}

bool has_logind() {
  if (!is_running() || ::access("/run/dbus/system_bus_socket", F_OK) != 0) return false;
  const auto bus = connect(sd_bus_open_system);
  if (!bus) return true;
  sd_bus_error error{};
  sd_bus_call_method(bus->get(), logind.service, logind.path, "org.freedesktop.DBus.Peer", "Ping", &error,
                     nullptr, "");
  const bool absent = error.name != nullptr && is_among(error.name, {SD_BUS_ERROR_SERVICE_UNKNOWN,
                                                                     "org.freedesktop.systemd1.NoSuchUnit",
                                                                     "org.freedesktop.systemd1.UnitMasked"});
  sd_bus_error_free(&error);
  return !absent;
}

Result<std::vector<Session>> open_sessions() {
  const auto bus = connect(sd_bus_open_system);
  if (!bus) return fail(bus.error());
  std::vector<Session> sessions;
  const auto listed = for_each(*bus, "ListSessions", "(susso)", [&](sd_bus_message* list) {
    const char* id = nullptr;
    const char* user = nullptr;
    const char* path = nullptr;
    const int code = sd_bus_message_read(list, "(susso)", &id, nullptr, &user, nullptr, &path);
    if (code > 0 && session_property(*bus, path, "Class").value_or("user").starts_with("user") &&
        session_property(*bus, path, "State") != "closing")
      sessions.push_back({user, id});
    return code;
  });
  if (!listed) return fail(listed.error());
  return sessions;
}

// logind's own check skips the locks of the caller's user, so root's backup would not stop root's agent.
Result<Sentences> blocking_locks(bool sleep) {
  const auto bus = connect(sd_bus_open_system);
  if (!bus) return fail(bus.error());
  const std::string_view action = sleep ? "sleep" : "shutdown";
  Sentences locks;
  const auto listed = for_each(*bus, "ListInhibitors", "(ssssuu)", [&](sd_bus_message* list) {
    const char* what = nullptr;
    const char* who = nullptr;
    const char* why = nullptr;
    const char* mode = nullptr;
    const int code = sd_bus_message_read(list, "(ssssuu)", &what, &who, &why, &mode, nullptr, nullptr);
    if (code > 0 && std::string_view(mode).starts_with("block") && is_among(action, split(what, ':')))
      locks.push_back(fmt::format("{} blocks {}: {}", who, action, why));
    return code;
  });
  if (!listed) return fail(listed.error());
  return locks;
}

Result<> can_suspend() {
  const auto bus = connect(sd_bus_open_system);
  if (!bus) return fail(bus.error());
  const auto reply = call(*bus, logind, "CanSuspend", "");
  if (!reply) return fail(reply.error());
  const char* text = "";
  sd_bus_message_read(reply->get(), "s", &text);
  const std::string_view answer = text;
  if (answer == "yes") return {};
  if (answer == "na") return fail("logind cannot suspend it", "its kernel or firmware has no such state");
  return fail("logind will not suspend it", "it answers " + in_quotes(answer));
}

Result<> power_off() { return go_down("PowerOffWithFlags"); }
Result<> suspend() { return go_down("SuspendWithFlags"); }

}  // namespace wattle::agent::systemd
