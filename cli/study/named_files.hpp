#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "models/agent_network.hpp"
#include "sim/inputs/input.hpp"

namespace wattle::study {

struct ClusterFile {
  std::string name;
  sim::ClusterFile content;
};

/// As the name of a file: the weights that are built in.
inline constexpr std::string_view shipped_weights = "shipped";

struct WeightsFile {
  std::string name;
  std::string sha256;
  models::Weights network;
};

struct ModelFile {
  std::string name;
  std::string bytes;
};

/// The files that a study names. Each is read once, however many runs use it, so it may be a pipe.
class NamedFiles {
 public:
  Result<std::shared_ptr<const sim::Input>> input(const std::string& name);
  Result<std::shared_ptr<const ClusterFile>> cluster(const std::string& name);
  Result<std::shared_ptr<const WeightsFile>> weights(const std::string& name);
  Result<std::shared_ptr<const ModelFile>> model(const std::string& name);

  /// Of all that have been read.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::map<std::string, std::shared_ptr<const sim::Input>> inputs_;
  std::map<std::string, std::shared_ptr<const ClusterFile>> clusters_;
  std::map<std::string, std::shared_ptr<const WeightsFile>> weights_;
  std::map<std::string, std::shared_ptr<const ModelFile>> models_;
};

std::string sha256_of(std::string_view bytes);

}  // namespace wattle::study
