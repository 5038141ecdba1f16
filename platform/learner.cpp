#include "platform/learner.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "core/text.hpp"

namespace wattle::platform {
namespace {

constexpr std::size_t longest_weights = 8 << 20;

std::string trainer_program() {
  constexpr const char* name = "wattle-train";
  std::error_code unknown;
  const auto beside = std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename(name);
  return !unknown && ::access(beside.c_str(), X_OK) == 0 ? beside.string() : name;
}

}  // namespace

Result<std::string> Learner::teach(std::string_view lessons, const std::function<std::string()>& weights,
                                   Duration limit) {
  if (!process_) {
    auto started = Coprocess::start({trainer_program(), "learn", "--seed", std::to_string(seed_)});
    if (!started)
      return fail("cannot run wattle-train", errno_text(started.error()), "install the package wattle-train");
    process_ = std::move(*started);
    if (auto ready = ask(weights(), limit); !ready) return ready;
  }
  return ask(lessons, limit);
}

Result<std::string> Learner::ask(std::string_view request, Duration limit) {
  using Kind = Coprocess::Reply::Kind;
  Coprocess::Reply reply = process_->ask_framed(request, longest_weights, limit);
  if (reply.kind == Kind::line) return std::move(reply.text);
  const std::optional<int> code = reply.kind == Kind::closed ? process_->finish(1s) : std::nullopt;
  stop();
  if (code) return fail(fmt::format("wattle-train has ended, with code {}", *code));
  return fail(reply.kind == Kind::timed_out ? "wattle-train gave no answer within " + to_text(limit)
                                            : "wattle-train gave an answer that cannot be read");
}

}  // namespace wattle::platform
