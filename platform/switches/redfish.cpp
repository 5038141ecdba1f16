#include "platform/switches/redfish.hpp"

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "platform/files.hpp"
#include "platform/password_file.hpp"

namespace wattle::platform {
namespace {

using redfish::Json;
using redfish::part;
using redfish::text;

Result<Url> url_of(const std::string& typed) {
  const bool bare = typed.find("://") == std::string::npos;
  auto url = parse_url(bare ? "https://" + std::string(trimmed(typed)) : typed);
  if (!url) return url;
  if (!url->secure)
    return fail("the BMC's password would travel in the clear", {}, "start its URL with https://");
  if (!is_among(url->target, {"/", "/redfish/v1", "/redfish/v1/"}))
    return fail("the BMC's URL has a path", {},
                "leave it out; --redfish-system chooses among several systems");
  url->address.host = lower_case(url->address.host);
  return url;
}

Result<> check_files(const RedfishSwitch& bmc) {
  if (!bmc.password_file.starts_with('/') || (!bmc.ca_file.empty() && !bmc.ca_file.starts_with('/')))
    return fail("a BMC's files need their full paths", {},
                "give paths on the coordinator's machine that start with \"/\"");
  if (const auto password = read_password(bmc.password_file); !password) return fail(password.error());
  if (bmc.ca_file.empty()) return {};
  return read_file(bmc.ca_file).map([](const std::string&) {});
}

// The client names the keys of a file, but most switches are set with flags.
Error with_flags(Error error) {
  if (error.cure.starts_with("set ca_file"))
    error.cure += " (`wattle host set` calls them --redfish-ca-file and --redfish-pin)";
  if (error.cure.starts_with("set `system`")) error.cure += " (`wattle host set` calls it --redfish-system)";
  return error;
}

bool is_up(const Json& described) { return is_among(text(described, "/PowerState"), {"On", "PoweringOn"}); }

Json values_in(const Json& action_info) {
  for (const Json& parameter : part(action_info, "/Parameters"))
    if (text(parameter, "/Name") == "ResetType") return part(parameter, "/AllowableValues");
  return {};
}

}  // namespace

Result<RedfishSwitch> normalised(RedfishSwitch bmc) {
  const auto url = url_of(bmc.url);
  if (!url) return fail(url.error());
  bmc.url = origin_of(*url);
  // Basic authentication ends the name at the first colon.
  if (bmc.user.empty() || bmc.user.find(':') != std::string::npos || printable(bmc.user) != bmc.user)
    return fail(in_quotes(bmc.user.substr(0, bmc.user.find(':'))) + " is not a Redfish user", {},
                "give a name without a colon; the password goes in its file");
  if (!bmc.pin.empty()) {
    if (!bmc.ca_file.empty()) return fail("with a pin, the CA file is not used", {}, "keep one of the two");
    const auto pin = parse_fingerprint(bmc.pin);
    if (!pin)
      return fail(pin.error().what, {}, "give the 64 hex digits that the power test shows without a pin");
    bmc.pin = *pin;
  }
  return check_files(bmc).map([&] { return bmc; });
}

Result<Json> RedfishBmc::system() {
  if (!client_) {
    const auto bmc = normalised(settings_);
    if (!bmc) return fail(bmc.error());
    client_ = std::make_unique<redfish::Client>(
        WebService{*parse_url(bmc->url), bmc->user, bmc->password_file, bmc->ca_file, bmc->pin},
        redfish::Login::each_request);
  }
  return client_->system(settings_.system).map_error([](const redfish::Failure& failure) {
    return with_flags(failure.error);
  });
}

// Never PushPowerButton: it toggles, so after a lost answer or a stale state it would shut the host down.
Result<std::string> RedfishBmc::reset_type(const Json& action) {
  Json allowed = part(action, "/ResetType@Redfish.AllowableValues");
  if (const std::string info = text(action, "/@Redfish.ActionInfo"); allowed.empty() && !info.empty())
    allowed = values_in(client_->get(info).value_or(Json()));
  if (!allowed.is_array() || allowed.empty()) return "On";
  for (const char* type : {"On", "ForceOn"})
    if (std::find(allowed.begin(), allowed.end(), type) != allowed.end()) return type;
  return fail(client_->name() + " has no safe way to switch its host on", "it offers neither On nor ForceOn",
              "update its firmware, or use IPMI");
}

Result<> RedfishBmc::switch_on(const Json& described) {
  if (is_up(described)) return {};
  const Json& action = part(described, "/Actions/#ComputerSystem.Reset");
  const std::string target = text(action, "/target");
  if (target.empty())
    return fail(client_->name() + " cannot switch this system on", "it has no reset action",
                "check that it is the right system");
  const auto type = reset_type(action);
  if (!type) return fail(type.error());
  const auto posted = client_->post(target, {{"ResetType", *type}}, "to switch its host on");
  // Several BMCs call it an error to switch on a host that has come on meanwhile.
  if (posted || (posted.error().conflict && system().map(is_up).value_or(false))) return {};
  return fail(posted.error().error);
}

Result<> RedfishBmc::power_on() {
  auto result = system().and_then([&](const Json& described) { return switch_on(described); });
  if (client_) client_->hang_up();
  return result;
}

Result<bool> RedfishBmc::is_on() {
  const auto described = system();
  if (client_) client_->hang_up();
  if (!described) return fail(described.error());
  const std::string state = text(*described, "/PowerState");
  if (is_among(state, {"On", "PoweringOn", "PoweringOff", "Paused"})) return true;
  if (is_among(state, {"Off", "Sleeping", "Hibernating"})) return false;
  return fail("cannot read the power state from " + client_->name(),
              state.empty() ? "it gives none" : "it says " + in_quotes(state));
}

}  // namespace wattle::platform
