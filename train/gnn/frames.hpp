#pragma once

// The CSV files of `wattle profile`.

#include <string>
#include <vector>

#include "core/frame.hpp"
#include "train/log_study.hpp"

namespace wattle::train {

struct MeteredFrame {
  Frame frame;  ///< It has `cpu_busy`.
  FramePower power;
};

/// The frames of one workload on one machine.
struct Recording {
  std::string machine;
  std::string workload;
  std::vector<MeteredFrame> frames;
};

struct Recordings {
  std::vector<Recording> all;  ///< By machine, and then by workload.
  Provenance provenance;
};

Result<Recordings> read_frames(const std::vector<std::string>& paths);

}  // namespace wattle::train
