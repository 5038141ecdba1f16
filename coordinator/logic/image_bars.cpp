#include "coordinator/logic/image_bars.hpp"

#include <algorithm>
#include <functional>

#include "coordinator/logic/placement/fit.hpp"

namespace wattle::coordinator {
namespace {

constexpr Duration barred_for = 1h;

using HostTest = std::function<bool(const Host&)>;

bool is_member(const Host& host) { return !host.record.removed && host.record.facts; }

std::ptrdiff_t count_able(const Cluster& cluster, const TaskSpec& spec, const HostTest& test) {
  return std::ranges::count_if(cluster.hosts, [&](const Host& host) {
    return is_member(host) && test(host) && !unsuited(host, spec) && spec.needs().fits_in(host.capacity());
  });
}

void bar(Cluster& cluster, ImageKey image, const HostTest& is_unable, Time now) {
  for (Host& host : cluster.hosts)
    if (is_member(host) && is_unable(host)) host.barred_images.insert(image);
  cluster.barred_images[image] = now + barred_for;
}

void lift(Cluster& cluster, ImageKey image) {
  if (cluster.barred_images.erase(image) == 0) return;
  for (Host& host : cluster.hosts)
    if (host.barred_images.erase(image) > 0) cluster.room_changed.insert(host.id());
}

HostTest holds(ImageKey image) {
  return [image](const Host& host) { return holds_image(*host.record.facts, image); };
}

}  // namespace

bool holds_image(const HostFacts& facts, ImageKey image) {
  return std::ranges::binary_search(facts.images, image);
}

void lift_bars(Cluster& cluster, const JobSpec& job) {
  if (cluster.barred_images.empty()) return;
  for (const TaskSpec& spec : job.tasks) lift(cluster, image_key(spec.image));
}

void bar_local_images(Cluster& cluster, const JobSpec& job, Time now) {
  for (const TaskSpec& spec : job.tasks) {
    if (!spec.image.starts_with("localhost/")) continue;
    const ImageKey image = image_key(spec.image);
    // An agent of an earlier release does not say what it holds.
    const auto lacks_it = [&](const Host& host) {
      return host.record.facts->task_format > 0 && !holds(image)(host);
    };
    if (count_able(cluster, spec, holds(image)) > 0 && count_able(cluster, spec, lacks_it) > 0)
      bar(cluster, image, lacks_it, now);
  }
}

bool bar_after_failure(Cluster& cluster, const Task& task, Obstacle obstacle, Time now) {
  const ImageKey image = image_key(task.spec->image);
  Host& failed = cluster.host(*task.record.host);
  const bool is_first = !cluster.barred_images.contains(image);
  const auto is_other = [&](const Host& host) {
    return &host != &failed && (obstacle == Obstacle::image_missing
                                    ? holds(image)(host)
                                    : host.record.facts->architecture != failed.record.facts->architecture);
  };
  const std::ptrdiff_t others = count_able(cluster, *task.spec, is_other);
  if (others == 0) {
    // The tasks that wait for it must fail too, and not wait for ever.
    lift(cluster, image);
    return false;
  }
  // What several hosts hold can most likely be pulled, and the fault is this host's own.
  const bool is_own_fault = obstacle == Obstacle::image_missing && is_first && others > 1;
  bar(
      cluster, image, [&](const Host& host) { return is_own_fault ? &host == &failed : !is_other(host); },
      now);
  return true;
}

void lift_old_bars(Cluster& cluster, Time now) {
  for (auto next = cluster.barred_images.begin(); next != cluster.barred_images.end();) {
    const auto [image, until] = *next++;
    if (until <= now) lift(cluster, image);
  }
}

}  // namespace wattle::coordinator
