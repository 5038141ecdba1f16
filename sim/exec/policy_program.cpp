#include "sim/exec/policy_program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "sim/exec/command.hpp"

namespace wattle::sim::exec {
namespace {

using Reply = platform::Coprocess::Reply;

constexpr std::string_view see_protocol = "docs/own-policy.md has the protocol";
constexpr std::size_t longest_quotation = 160;
/// For a program that has closed its output: it is most likely on its way out.
constexpr Duration exit_time = 2s;

std::string quotation(std::string_view text) {
  return fmt::format("`{}`", shortened(trimmed(text), longest_quotation));
}

}  // namespace

Result<PolicyProgram> PolicyProgram::start(std::string_view policy, std::string_view role, std::uint64_t seed,
                                           Duration answer_time) {
  const auto argv = command_of(policy);
  if (!argv) return fail(argv.error());
  auto process = platform::Coprocess::start(*argv);
  if (!process) return fail(cannot_start(argv->front(), process.error()));

  PolicyProgram program(fmt::format("{} program {}", role, quotation(policy.substr(prefix.size()))),
                        std::move(*process), answer_time);
  if (program.exchange(greeting(role, seed))) {
    if (const auto agreed = read_greeting(program.answer_); !agreed) program.fail_on_answer(agreed.error());
  }
  if (!program.health_) return fail(program.health_.error());
  return program;
}

bool PolicyProgram::exchange(std::string request) {
  if (health_ && !process_->unasked().empty()) fail_on_extra_output();
  if (!health_) return false;
  ++asked_;
  Reply reply = process_->ask(std::move(request), answer_time_);
  if (reply.kind != Reply::Kind::line) {
    fail_without_answer(reply);
    return false;
  }
  answer_ = std::move(reply.text);
  return true;
}

void PolicyProgram::finish() {
  if (!health_) return;
  const std::optional<int> code = process_->finish(answer_time_);
  if (!process_->unasked().empty()) return fail_on_extra_output();
  if (!code)
    farewell_ = fmt::format("was killed, as it still ran {} after its input ended", rounded(answer_time_));
  if (code && *code != 0) farewell_ = fmt::format("exited with code {} after its last answer", *code);
  process_.reset();
}

void PolicyProgram::fail_without_answer(const Reply& reply) {
  const std::string wrote =
      reply.text.empty() ? "" : fmt::format(", after writing {}", quotation(reply.text));
  const std::string what = "did not answer " + question();
  if (reply.kind == Reply::Kind::too_long) {
    give_up(what,
            fmt::format("it wrote more than {} for one answer, beginning {}",
                        to_text(Bytes{platform::Coprocess::longest_line}), quotation(reply.text)),
            "an answer is one line of JSON");
  } else if (reply.kind == Reply::Kind::timed_out) {
    give_up(what, fmt::format("no whole line came within {}{}", rounded(answer_time_), wrote),
            "most likely its output is not flushed: end each answer with a newline and flush, as with "
            "print(..., flush=True)");
  } else if (const auto code = process_->finish(std::min(exit_time, answer_time_))) {
    give_up(what, fmt::format("it exited with code {}{}", *code, wrote),
            *code == 0 ? "it must answer line after line until its input ends"
                       : "see what it wrote to standard error");
  } else {
    give_up(what, "it closed its standard output" + wrote, std::string(see_protocol));
  }
}

void PolicyProgram::fail_on_answer(std::string_view why) {
  give_up(fmt::format("answered {} with {}", question(), quotation(answer_)), std::string(why),
          std::string(see_protocol));
}

void PolicyProgram::fail_on_extra_output() {
  give_up("wrote more than it was asked for",
          fmt::format("its answer to {} was followed by {}", question(), quotation(process_->unasked())),
          "write one line for each request, and anything else to standard error");
}

void PolicyProgram::give_up(std::string_view what, std::string cause, std::string cure) {
  health_ = fail(fmt::format("the {} {}", title_, what), std::move(cause), std::move(cure));
  process_.reset();
}

std::string PolicyProgram::question() const {
  return asked_ == 1 ? "the greeting" : fmt::format("request {}", asked_ - 1);
}

void PolicyProgram::count_refusal(std::string_view outcome, std::string_view why) {
  auto found = std::ranges::find(refusals_, outcome, &Refusals::outcome);
  if (found == refusals_.end())
    found =
        refusals_.insert(found, {outcome, fmt::format("{} to {}: {}", quotation(answer_), question(), why)});
  ++found->count;
}

std::uint64_t PolicyProgram::refused() const {
  std::uint64_t sum = 0;
  for (const Refusals& refusals : refusals_) sum += refusals.count;
  return sum;
}

std::vector<std::string> PolicyProgram::warnings() const {
  std::vector<std::string> sentences;
  sentences.reserve(refusals_.size() + 1);
  for (const auto& [outcome, first, count] : refusals_) {
    sentences.push_back(fmt::format("The {} had {} of its {} answers {}. The first was {}.", title_, count,
                                    asked_ - 1, outcome, first));
  }
  if (!farewell_.empty()) sentences.push_back(fmt::format("The {} {}.", title_, farewell_));
  return sentences;
}

}  // namespace wattle::sim::exec
