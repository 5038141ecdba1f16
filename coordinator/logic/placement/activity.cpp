#include "coordinator/logic/placement/activity.hpp"

#include "coordinator/logic/cluster.hpp"
#include "core/frame.hpp"

namespace wattle::coordinator {

Activity Activity::of(const UseFrame& use, const Resources& request) {
  return {use.cores * core_count(request.cores), use.memory * static_cast<double>(request.memory.value),
          use.disk_bytes, use.network_bytes, true};
}

void Activity::operator+=(const Activity& other) {
  cores += other.cores;
  memory_bytes += other.memory_bytes;
  disk_bytes += other.disk_bytes;
  network_bytes += other.network_bytes;
  any |= other.any;
}

void HostActivity::refresh(const Cluster& cluster, const Host& host, Time now) {
  const TaskId newest = host.tasks.empty() ? TaskId{} : *std::prev(host.tasks.end());
  if (now < good_until_ && tasks_ == host.tasks.size() && newest_ == newest) return;
  good_until_ = now + frame_length;
  tasks_ = host.tasks.size();
  newest_ = newest;
  present_ = unforeseen_ = {};
  foreseen_.clear();
  for (const TaskId id : host.tasks) {
    const Task& task = cluster.task(id);
    const Resources request{task.spec->cores, task.spec->memory};
    const SignatureBook::Recording* recording = cluster.signatures.recording(id);
    const Activity own =
        Activity::of(recording != nullptr ? recording->signature.at(1) : UseFrame{}, request);
    present_ += own;

    auto signature =
        cluster.signatures.find(recording != nullptr ? recording->program : program_of(*task.spec));
    const Time started = task.record.started.value_or(now);
    const Duration length = signature ? task.expected.runtime.value_or(signature->length()) : 0s;
    if (now < started + length && cluster.find_job(id.job)->record.spec->kind == JobKind::batch) {
      foreseen_.push_back({std::move(signature), started, length, request});
    } else {
      unforeseen_ += own;
    }
  }
}

Activity HostActivity::at(Time time) const {
  Activity sum = unforeseen_;
  for (const auto& [signature, started, length, request] : foreseen_)
    if (time < started + length)
      sum += Activity::of(signature->at(to_seconds(time - started) / to_seconds(length)), request);
  return sum;
}

}  // namespace wattle::coordinator
