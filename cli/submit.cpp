#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/run_job.hpp"
#include "cli/text_argument.hpp"
#include "platform/config/job_file.hpp"

namespace wattle::cli {
namespace {

Status submit(const Globals& globals, const std::string& file, const SubmissionFlags& flags) {
  const auto given = read_text_argument(file);
  if (!given) return bad_input(given.error());
  // The coordinator checks it too, but a fault is then shown even where there is none to ask.
  const auto job = platform::parse_job(given->text, given->name);
  if (!job) return bad_input(job.error());
  const Result<std::string> text =
      flags == SubmissionFlags{} ? Result<std::string>(given->text) : job_file_for(*job, flags);
  if (!text) return bad_input(text.error());

  Client client(globals);
  const auto id = submit_job(client, *text, given->name);
  if (!id) return failed(id.error());
  return show(globals, Json{{"id", *id}}, [&](const Json&) { return fmt::format("{}\n", *id); });
}

}  // namespace

void add_submit(Options wattle) {
  Options command =
      wattle.subcommand("submit", "Queue a job file, and print the job's number once it is stored");
  auto& file = command.state<std::string>();
  command.argument("FILE", file, "A job file, or - for standard input");
  auto& flags = command.state<SubmissionFlags>();
  flags.declare(command);
  command.lacks({"--array"}, "give the task a count in the job file");
  command.example(
      "  wattle submit render.toml\n"
      "  wattle submit --after 12 --env-file secrets.env encode.toml\n"
      "  wattle wait $(wattle submit render.toml)");
  command.on_run([&](const Globals& globals) { return submit(globals, file, flags); });
}

}  // namespace wattle::cli
