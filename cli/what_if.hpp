#pragma once

// What `wattle simulate` and `wattle compare` share.

#include <deque>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "cli/study/comparison.hpp"
#include "cli/study/output_file.hpp"

namespace wattle::cli {

/// The flags that each stand for a key of a variant, but for the policies.
class VariantFlags {
 public:
  void declare(Options command);
  [[nodiscard]] Result<study::Assignments> assignments() const;

 private:
  std::deque<study::Assignment> values_;
  std::vector<std::string> settings_;
  std::vector<std::string> models_;
  bool movable_ = false;
  bool as_published_ = false;
};

struct PriceFlags {
  std::string price;
  std::string currency;
  std::string carbon;
  std::string start;

  void declare(Options command);
  /// Completes the plan's terms, which these flags override. Their relative paths start at `folder`.
  [[nodiscard]] Result<> apply_to(study::Plan& plan, const std::filesystem::path& folder = {}) const;
};

struct PolicyFlag {
  std::string key;
  std::string help;
};
/// Placement, scaling, migration and idle.
std::vector<PolicyFlag> policy_flags();

/// The files that a command writes. All are opened before the first run, so that none is in vain.
class Outputs {
 public:
  /// Null for an empty name.
  Result<study::OutputFile*> open(const std::string& name);
  /// Fails if one of them would replace a file of these names.
  [[nodiscard]] Result<> spare(const std::vector<std::string>& sources) const;
  [[nodiscard]] Result<> status() const;
  /// Completes the files, and prints the summary: to standard error if a file took standard output.
  Status finish(std::string_view summary);

 private:
  std::deque<study::OutputFile> files_;
};

/// Plays all of the plan, with a progress bar on a terminal.
Status play(study::Plan& plan, unsigned threads, const Outputs& outputs);

}  // namespace wattle::cli
