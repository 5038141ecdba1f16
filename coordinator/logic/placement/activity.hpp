#pragma once

#include <memory>
#include <vector>

#include "coordinator/logic/learning/signature_book.hpp"

namespace wattle::coordinator {

class Cluster;
struct Host;

/// What some tasks use together.
struct Activity {
  double cores = 0;
  double memory_bytes = 0;
  double disk_bytes = 0;
  double network_bytes = 0;
  bool any = false;

  static Activity of(const UseFrame& use, const Resources& request);
  void operator+=(const Activity& other);
};

/// What a host's tasks use now, and will by their signatures. Looking them all up for each placement would
/// take longer than the network does, so this lasts for a frame, or until they change.
class HostActivity {
 public:
  void refresh(const Cluster& cluster, const Host& host, Time now);

  [[nodiscard]] const Activity& present() const { return present_; }
  [[nodiscard]] Activity at(Time time) const;

 private:
  struct Foreseen {
    std::shared_ptr<const Signature> signature;
    Time started;
    Duration length;
    Resources request;
  };

  Time good_until_;
  std::size_t tasks_ = 0;
  TaskId newest_;
  Activity present_;
  Activity unforeseen_;  ///< It is taken to go on as it is.
  std::vector<Foreseen> foreseen_;
};

}  // namespace wattle::coordinator
