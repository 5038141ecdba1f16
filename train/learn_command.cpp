// The online learner of `odts`. Each message is 8 bytes of length and a safetensors file: first the weights
// to begin from, and then lessons. Each is answered with the weights.

#include <cstdio>
#include <optional>

#include "train/commands.hpp"
#include "train/odts/learner.hpp"
#include "train/rounds.hpp"

namespace wattle::train {
namespace {

/// Nothing at the end of the input.
Result<std::optional<std::string>> receive() {
  std::uint64_t length = 0;
  const std::size_t got = std::fread(&length, 1, sizeof length, stdin);
  if (got == 0) return std::nullopt;
  const bool is_sound = got == sizeof length && length <= models::odts_lessons.max_bytes;
  std::string bytes(is_sound ? length : 0, '\0');
  if (is_sound && std::fread(bytes.data(), 1, length, stdin) == length) return bytes;
  return fail("cannot read the input", "it is no whole message", "leave it to wattle to start this command");
}

void send(const std::string& bytes) {
  const std::uint64_t length = bytes.size();
  std::fwrite(&length, sizeof length, 1, stdout);
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  std::fflush(stdout);
}

Result<> serve(std::uint64_t seed) {
  std::optional<OdtsLearner> learner;
  while (true) {
    const auto message = receive();
    if (!message) return fail(message.error());
    if (!*message) return {};
    if (learner) {
      const auto lessons = models::read_lessons(**message);
      if (!lessons) return fail(lessons.error());
      if (auto finite = check_loss(learner->learn(*lessons, online_learning_rate)); !finite) return finite;
    } else {
      const auto weights = models::Odts::load(**message);
      if (!weights) return fail(weights.error());
      learner.emplace(OdtsLearner::State::from(**weights), Random{seed});
    }
    send(learner->state().weights()->save());
  }
}

}  // namespace

int run_learner(std::uint64_t seed) {
  const Result<> served = serve(seed);
  return served ? 0 : complain(served.error(), exit_failure);
}

}  // namespace wattle::train
