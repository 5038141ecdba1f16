#pragma once

// What an audit found, and its two forms.

#include <optional>
#include <string>
#include <vector>

#include "agent/host/accounting/sampler.hpp"
#include "cli/audit/workload.hpp"
#include "cli/output.hpp"

namespace wattle::cli {

struct AuditGrouping {
  enum class By { container, image, project, label };

  By by = By::container;
  std::string label;

  static Result<AuditGrouping> parse(std::string_view text);
};

/// Where the figures come from.
struct Origin {
  EnergySource source = EnergySource::model;
  EnergyScope scope = EnergyScope::host;
  agent::IdleBasis idle_basis = agent::IdleBasis::assumed;
  std::string description;

  static Origin of(const agent::Sampler& sampler);
};

struct AuditFindings {
  struct Command {
    std::vector<std::string> argv;
    Workload::End end;
  };

  agent::Tally tally;
  Origin origin;
  AuditGrouping grouping;
  std::optional<Command> command;
  std::optional<Joules> cpus;  ///< By RAPL, beside a meter of the whole host.
  std::vector<Error> shortcomings;
};

Json as_json(const AuditFindings& findings);
std::string as_text(const AuditFindings& findings);

/// "1.25", or "-" if nothing was metered.
std::string watts_cell(const agent::Tally& tally, Joules energy);

}  // namespace wattle::cli
