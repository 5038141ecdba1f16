#pragma once

#include <functional>
#include <memory>
#include <string>

#include "platform/coprocess.hpp"

namespace wattle::platform {

/// A `wattle-train learn` process, which takes lessons and answers with new weights. It is the one beside
/// this program, or else the one in PATH. For one thread at a time.
class Learner {
 public:
  explicit Learner(std::uint64_t seed) : seed_(seed) {}

  /// Starts the process from `weights()`, unless it runs. A failure ends it.
  Result<std::string> teach(std::string_view lessons, const std::function<std::string()>& weights,
                            Duration limit);
  void stop() { process_.reset(); }

 private:
  Result<std::string> ask(std::string_view request, Duration limit);

  std::uint64_t seed_;
  std::unique_ptr<Coprocess> process_;
};

}  // namespace wattle::platform
