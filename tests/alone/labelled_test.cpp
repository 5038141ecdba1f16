// The state machine with labelled containers, on a model of the kernel's quota.

#include <limits>
#include <map>

#include "agent/logic/agent.hpp"
#include "agent/logic/scaling/factory.hpp"
#include "tests/support/check.hpp"
#include "tests/support/weights.hpp"

namespace wattle::test {
namespace {

using namespace agent;

constexpr Cores host_cores = 4_cores;
constexpr Duration step = 5ms;
constexpr Duration period = 100ms;

struct Container {
  AttemptId id{};
  Cores appetite;
  Cores waiting;  ///< For a core that others hold.
  Cores limit = host_cores;
  std::string reason;
  CoreSeconds spent_of_quota;
  bool throttled = false;
  Duration stalled{};
  Usage usage;

  void run(Time now) {
    const CoreSeconds wanted = appetite * step;
    const CoreSeconds got = std::clamp(limit * period - spent_of_quota, CoreSeconds{}, wanted);
    usage.cpu += got;
    spent_of_quota += got;
    usage.waited += from_seconds((waiting * step).value);
    throttled = got < wanted * 0.999;
    if (throttled) stalled += step;
    if (now.time_since_epoch() % period != Duration::zero()) return;
    ++usage.periods;
    usage.throttled_periods += throttled ? 1 : 0;
    spent_of_quota = {};
  }
};

/// It reads counters when the daemon would.
struct Host {
  explicit Host(const std::string& policy = "qmix")
      : agent(must(Agent::create({.facts = {.capacity = {host_cores, 8_GiB}},
                                  .scaling = policy,
                                  .make_policy = scaling_factory(must(models::shipped_weights()))},
                                 {}, now))) {}

  Container& add(ContainerTerms terms, Cores appetite) {
    if (terms.ceiling == Cores{}) terms.ceiling = 1000_cores;
    terms.started = now;
    const AttemptId id = agent.on_labelled(terms, now);
    return containers[id] = {.id = id, .appetite = appetite};
  }
  Container& service(Cores appetite) { return add({.request = 0.25_cores, .service = true}, appetite); }
  Container& job(Cores appetite) { return add({.request = 0.5_cores, .work = CoreSeconds{1e5}}, appetite); }

  void owner_sets(Container& container, Cores limit) {
    container.limit = limit;
    agent.on_owner_limit(container.id, limit, now);
  }

  void run(Duration span) {
    for (const Time end = now + span; now < end;) {
      now += step;
      for (auto& [id, container] : containers) {
        container.run(now);
        const Duration pace = agent.needs_close_watch(id, now) ? close_watch_period : 500ms;
        if (now.time_since_epoch() % pace == Duration::zero()) agent.on_usage(id, container.usage, {}, now);
      }
      if (agent.next_wakeup() <= now)
        for (const Effect& effect : agent.advance(now)) perform(effect);
    }
  }

  void perform(const Effect& effect) {
    if (const auto* send = std::get_if<SendReport>(&effect)) offered = send->report.facts.capacity.cores;
    if (const auto* resize = std::get_if<Resize>(&effect)) {
      Container& container = containers.at(resize->attempt);
      container.limit = resize->limit;
      container.reason = resize->reason;
      container.spent_of_quota = {};
      ++resizes;
    }
  }

  Time now{1000h};
  Agent agent;
  std::map<AttemptId, Container> containers;
  Cores offered;
  int resizes = 0;
};

}  // namespace

TEST_CASE_FIXTURE(
    Host, "a newcomer is not cut before its load is known, and an idle one then rests at its minimum") {
  const Container& idle = service({});
  const Container& busy = service(1_cores);
  run(1500ms);
  CHECK(resizes == 0);
  run(1min);
  CHECK(idle.limit == 0.25_cores);
  CHECK(busy.limit < 1.6_cores);
  CHECK(busy.stalled == 0s);
  CHECK(resizes == 2);
  CHECK(!agent.needs_close_watch(idle.id, now));
  CHECK(!agent.needs_close_watch(busy.id, now));
}

TEST_CASE_FIXTURE(Host, "other weights rule from the slot after a reload") {
  const Container& batch = job(host_cores);
  for (const auto& [action, limit] :
       {std::pair(0, 0.5_cores), std::pair(2, 1_cores), std::pair(0, 0.5_cores)}) {
    agent.on_reloaded({}, "qmix", scaling_factory(always_taking(action)));
    run(31s);
    CHECK(batch.limit == limit);
  }
}

TEST_CASE_FIXTURE(Host,
                  "a sleeping service gets relief well within a second, and meets later bursts unthrottled") {
  Container& web = service(0.05_cores);
  run(10s);
  const auto burst = [&](Duration then_calm) {
    web.appetite = 2_cores;
    run(1s);
    web.appetite = 0.05_cores;
    run(then_calm);
    return std::exchange(web.stalled, {});
  };
  const Duration first = burst(5s);
  CHECK(first > 0s);
  CHECK(first <= 600ms);
  for (const Duration calm : {5035ms, 7010ms, 3085ms, 5050ms}) {
    CHECK(burst(calm) <= close_watch_period);
    CHECK(web.limit < 0.7_cores);
  }
  run(10min);
  CHECK(web.limit == 0.25_cores);
  CHECK(!agent.needs_close_watch(web.id, now));
}

TEST_CASE_FIXTURE(Host, "a service that only wakes each second is resized once, however low its minimum") {
  Container& poller = add({.request = 0.01_cores, .service = true}, {});
  for (int second = 0; second < 600; ++second) {
    poller.appetite = second % 7 == 0 ? 1_cores : 0.2_cores;
    run(step);
    poller.appetite = {};
    run(1s - step);
  }
  CHECK(resizes == 1);
  CHECK(poller.stalled == 0s);
  run(6min);
  CHECK(poller.limit == 0.01_cores);
}

TEST_CASE_FIXTURE(Host, "sleepers whose minimums exceed the host do not keep a service from its relief") {
  for (int i = 0; i < 20; ++i) service({});
  Container& web = service({});
  run(5s);
  CHECK(offered == core_step);
  web.appetite = 2_cores;
  run(1s);
  CHECK(web.limit > 2_cores);
}

TEST_CASE_FIXTURE(Host,
                  "the lower of the label and the owner's limit is the ceiling, even below the minimum") {
  for (const bool is_service : {true, false}) {
    Container& one = add({.request = 0.5_cores,
                          .ceiling = 1.5_cores,
                          .deadline = is_service ? std::nullopt : std::optional(now),
                          .service = is_service},
                         3_cores);
    for (const auto& [set, ceiling] :
         {std::pair{1_cores, 1_cores}, {3_cores, 1.5_cores}, {0.123_cores, 0.123_cores}}) {
      owner_sets(one, set);
      run(1min);
      CHECK(one.limit == ceiling);
    }
    CHECK(offered == host_cores - 0.123_cores);
    agent.on_labelled_gone(one.id, now);
    containers.clear();
    run(step);
    CHECK(offered == host_cores);
  }
}

TEST_CASE_FIXTURE(Host, "labelled jobs share the host through the network") {
  const Container& first = job(4_cores);
  const Container& second = job(4_cores);
  run(step);
  CHECK(first.reason == "qmix");
  CHECK(first.limit >= 0.5_cores);
  CHECK(first.limit + second.limit <= host_cores);
  CHECK(offered == 3_cores);
}

TEST_CASE("a job gives way to a service that waits for a core, without waiting for the slot") {
  Host host("water-fill");
  Container& web = host.service(1_cores);
  const Container& job = host.job(4_cores);
  host.run(32s);
  CHECK(job.limit == 3_cores);
  web.waiting = 0.5_cores;
  host.run(3s);
  CHECK(job.limit == host_cores - web.limit);
  CHECK(job.limit < 3_cores);
}

TEST_CASE("cores that a job queues for are not taken back as unused") {
  for (const Cores waiting : {0_cores, 1_cores}) {
    Host host("water-fill");
    Container& job = host.job(1_cores);
    job.waiting = waiting;
    host.run(65s);
    CHECK(job.limit > 1_cores + waiting);
    CHECK(job.limit < 1.2_cores + waiting);
  }
}

TEST_CASE_FIXTURE(Host, "counters that make no sense lift a service to its ceiling") {
  const Container& web = service({});
  for (const double cpu : {std::numeric_limits<double>::quiet_NaN(), -1.0, 1e300}) {
    run(5s);
    CHECK(web.limit == 0.25_cores);
    agent.on_usage(web.id, {.cpu = {cpu}}, {}, now);
    run(step);
    CHECK(web.limit == host_cores);
  }
}

TEST_CASE("the policy none leaves labelled containers as they are") {
  Host host("none");
  host.service({});
  host.job({});
  host.run(1min);
  CHECK(host.resizes == 0);
}

}  // namespace wattle::test
