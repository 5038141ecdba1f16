#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/coprocess.hpp"
#include "sim/exec/protocol.hpp"

namespace wattle::sim::exec {

/// One process in one role, for one run. A policy has no way to return an error, so the first one is kept
/// here for the run to pick up, and from then on nothing is asked.
class PolicyProgram {
 public:
  /// Starts it and exchanges greetings. `role` is static text.
  static Result<PolicyProgram> start(std::string_view policy, std::string_view role, std::uint64_t seed,
                                     Duration answer_time);

  /// What `read` makes of its answer, or nothing if the program has failed.
  template <class Read>
  auto ask(std::string request, Read read) -> std::optional<typename decltype(read(""))::value_type> {
    if (!exchange(std::move(request))) return std::nullopt;
    auto parsed = read(answer_);
    if (parsed) return std::move(*parsed);
    fail_on_answer(parsed.error());
    return std::nullopt;
  }

  /// Counts its latest answer as one that the checks did not let pass. `outcome` is static text on what
  /// became of such answers.
  void count_refusal(std::string_view outcome, std::string_view why);
  void fail_on_answer(std::string_view why);

  /// Tells it that the run is over, and waits for it to exit.
  void finish();

  [[nodiscard]] const Result<>& health() const { return health_; }
  [[nodiscard]] std::uint64_t refused() const;
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Refusals {
    std::string_view outcome;
    std::string first;
    std::uint64_t count = 0;
  };

  PolicyProgram(std::string title, std::unique_ptr<platform::Coprocess> process, Duration answer_time)
      : title_(std::move(title)), process_(std::move(process)), answer_time_(answer_time) {}

  bool exchange(std::string request);
  void fail_without_answer(const platform::Coprocess::Reply& reply);
  void fail_on_extra_output();
  void give_up(std::string_view what, std::string cause, std::string cure);
  [[nodiscard]] std::string question() const;

  std::string title_;  ///< "placement program ./policy.py"
  std::unique_ptr<platform::Coprocess> process_;
  Duration answer_time_;
  std::uint64_t asked_ = 0;  ///< With the greeting.
  std::string answer_;
  Result<> health_;
  std::vector<Refusals> refusals_;
  std::string farewell_;  ///< What was amiss with its exit.
};

}  // namespace wattle::sim::exec
