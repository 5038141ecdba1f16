#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "platform/transport/versioned_file.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  std::string name;
  std::string file;
  std::string role = "view";
  std::string user;
  std::vector<std::string> coordinators;
};

Result<std::vector<platform::Address>> addresses_in(const std::vector<std::string>& texts) {
  std::vector<platform::Address> addresses;
  for (const std::string& text : texts) {
    const auto address = platform::parse_address(text);
    if (!address) return fail(address.error());
    addresses.push_back(*address);
  }
  return addresses;
}

Status add(const Globals& globals, const Arguments& arguments) {
  if (platform::may_exist(arguments.file))
    return bad_input({printable(arguments.file) + " is there already", "", "name a new file"});
  if (const auto given = addresses_in(arguments.coordinators); !given) return bad_input(given.error());
  const auto keys = platform::KeyPair::generate();
  Client client(globals);
  const auto added = client.call("key.add", {{"name", arguments.name},
                                             {"role", arguments.role},
                                             {"user", arguments.user},
                                             {"key", to_text(keys.public_key)}});
  if (!added) return failed(added.error());
  const auto addresses =
      addresses_in(arguments.coordinators.empty() ? added->at("addresses").get<std::vector<std::string>>()
                                                  : arguments.coordinators);
  const auto written = platform::parse_public_key(added->at("coordinator_key").get<std::string>())
                           .and_then([&](const platform::PublicKey& coordinator) {
                             return addresses.and_then([&](const auto& all) {
                               return platform::write_credential(arguments.file, {keys, coordinator, all});
                             });
                           });
  if (!written) {
    std::ignore = client.call("key.revoke", {{"name", arguments.name}});
    return failed({written.error()});
  }
  return show(globals, added, [&](const Json&) {
    return fmt::format("{} holds the key; keep it secret, and name it with --key or WATTLE_KEY\n",
                       printable(arguments.file));
  });
}

// The old key works until the new one is used, so whichever the file holds after a crash is valid.
Status rotate(const Globals& globals) {
  Client client(globals);
  if (client.key_file().empty())
    return bad_input({"there is no key to rotate", "", "name its file with --key or WATTLE_KEY"});
  auto credential = platform::read_credential(client.key_file());
  if (!credential) return bad_input(credential.error());
  credential->keys = platform::KeyPair::generate();
  auto rotated = client.call("key.rotate", {{"key", to_text(credential->keys.public_key)}});
  if (!rotated) return failed(rotated.error());
  if (const auto written = write_credential(client.key_file(), *credential); !written)
    return failed({written.error()});
  return show(globals, Client(globals).call("policy.show").and_then([&](const Json&) { return rotated; }),
              [](const Json& key) {
                return fmt::format("the key {} is new, and copies of the old one no longer work\n",
                                   cell(key.at("name")));
              });
}

std::string render(const Json& keys) {
  report::Table table({{"KEY"}, {"ROLE"}, {"USER"}, {"SINCE"}});
  for (const Json& key : keys)
    table.add(
        {cell(key.at("name")), cell(key.at("role")), cell(key.at("user")), local_time(key.at("created"))});
  return table.render();
}

}  // namespace

void add_key(Options wattle) {
  Options key = wattle.subcommand("key", "Let the wattle command be used from other machines");
  key.example("  wattle key add laptop ada.key --role submit --user ada\n  wattle jobs --key ada.key");
  auto& arguments = key.state<Arguments>();

  Options command = key.subcommand("add", "Make a key, and write it to a file");
  command.argument("KEY", arguments.name, "A name for it");
  command.argument("FILE", arguments.file, "A new file");
  command.value("--role", arguments.role, "ROLE", "view, submit or operate (view)");
  command.value("--user", arguments.user, "USER",
                "Whose its jobs are; a key that submits needs it, and an operator's defaults to root");
  command.values("--coordinator", arguments.coordinators, "HOST:PORT",
                 "Where to connect (this one); give each, with a standby");
  command.example("  wattle key add wall wall.key\n  wattle key add laptop ada.key --role submit --user ada");
  command.on_run([&](const Globals& globals) { return add(globals, arguments); });

  command = key.subcommand("list", "List the keys");
  command.example("  wattle key list");
  command.on_run(
      [](const Globals& globals) { return show(globals, Client(globals).call("key.list"), render); });

  command = key.subcommand("revoke", "End a key at once, even for a command that is under way");
  command.argument("KEY", arguments.name, "Its name");
  command.example("  wattle key revoke laptop");
  command.on_run([&](const Globals& globals) {
    return show(
        globals, Client(globals).call("key.revoke", {{"name", arguments.name}}),
        [](const Json& gone) { return fmt::format("the key {} is revoked\n", cell(gone.at("name"))); });
  });

  command = key.subcommand("rotate", "Replace your own key with a new one, in its file");
  command.example("  wattle key rotate --key ada.key");
  command.on_run(rotate);
}

}  // namespace wattle::cli
