// `wattle top --cluster`, from the coordinator's state to the frame.

#include <fmt/core.h>

#include "cli/audit/cluster_view.hpp"
#include "coordinator/daemon/metrics/overview.hpp"
#include "core/text.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

using cli::ClusterView;
using doctest::Approx;

/// Returns the number of slices.
int refresh(ClusterView& view, const Coordinator& logic, Time now, std::size_t rows = Overview::most_rows) {
  Overview overview(rows);
  int slices = 1;
  while (!overview.step(logic, now)) ++slices;
  view.update(overview.head(logic, now), overview.lines());
  return slices;
}

struct Watched : Rig {
  const Json& frame() {
    refresh(view, logic(), now);
    return view.as_json();
  }
  double figure(const char* pointer) { return frame().at(Json::json_pointer(pointer)); }
  bool lacks(const char* pointer) { return frame().at(Json::json_pointer(pointer)).is_null(); }

  ClusterView view;
};

TEST_CASE_FIXTURE(Watched, "watts of unlike meters stay apart, and a host without a reading has none") {
  for (int host = 0; host < 4; ++host) add_host();
  const auto draw_for = [&](int seconds) {
    for (const int last = seconds + 15; seconds < last; ++seconds) {
      const HostEnergy whole{
          .source = EnergySource::ipmi, .idle = {200.0 * seconds}, .metered = seconds * 1s};
      nodes[0].agent->on_host_energy(whole);
      nodes[1].agent->on_host_energy(whole);
      nodes[2].agent->on_host_energy(
          {EnergySource::rapl, EnergyScope::cpu, {}, {}, {30.0 * seconds}, seconds * 1s});
      run_for(1s);
    }
  };
  draw_for(0);
  CHECK(lacks("/hosts/3/watts"));
  CHECK(contains(view.as_text(),
                 "Power: 400 W on 2 hosts (ipmi, whole host)\n"
                 "       30.0 W on 1 host (rapl, CPU only)\n"
                 "       no reading from 1 host\n"));

  nodes[1].cut_off = true;
  for (const int seconds : {15, 30, 45}) draw_for(seconds);
  CHECK(lacks("/hosts/0/watts"));
  CHECK(frame().at("hosts").at(0).at("state") == "silent");
  CHECK(figure("/power/0/watts") == Approx(200));
  CHECK(figure("/hosts_without_reading") == 2);
}

TEST_CASE_FIXTURE(Watched, "a task's rates go by its counters' time, and stand between reports") {
  Node& node = add_host();
  submit(job_of({task(2_cores, 1h)}));
  run_for(2s);
  const AttemptId attempt = node.containers.begin()->first;
  double sampled = 0;
  double metered = 0;
  const auto report_after = [&](double seconds, double of_them_metered) {
    sampled += seconds;
    metered += of_them_metered;
    node.agent->on_host_energy({.idle = {100 * metered}, .metered = from_seconds(metered)});
    node.agent->on_usage(attempt, {.cpu = {1.5 * sampled}}, Joules{12 * metered}, now);
    const Time heard = host(node).heard;
    REQUIRE(run_until([&] { return host(node).heard > heard; }));
  };
  report_after(5, 5);
  CHECK(lacks("/tasks/0/cores_used"));
  CHECK(view.awaits_rates());

  // Reports are 5 s apart, but the last sample before this one came early.
  report_after(4, 4);
  for (int look = 0; look < 2; ++look) {
    CHECK(figure("/tasks/0/cores_used") == Approx(1.5));
    CHECK(figure("/tasks/0/watts") == Approx(12));
  }
  report_after(5, 0);
  CHECK(figure("/tasks/0/cores_used") == Approx(1.5).epsilon(0.01));
  CHECK(lacks("/tasks/0/watts"));

  node.cut_off = true;
  run_for(1min);
  CHECK(lacks("/tasks/0/cores_used"));
  CHECK(lacks("/tasks/0/limit_cores"));
}

TEST_CASE_FIXTURE(Watched, "a move under way comes first, and the mode shows") {
  set("placement", "first-fit");
  for (int host = 0; host < 2; ++host)
    add_host(8_cores, 8_GiB, [](HostFacts& facts) { facts.can_hand_over = true; });
  TaskSpec movable = task(1_cores, 1h, 1_GiB, "slow");
  movable.migrate = Migrate::restart;
  submit(job_of({task(4_cores, 1h)}));
  submit(job_of({movable}));
  run_for(2min);
  must(operate().drain(nodes[0].id));
  REQUIRE(run_until([&] { return !logic().cluster().moving.empty(); }));

  CHECK(figure("/tasks/0/job") == 2);
  CHECK(contains(view.as_text(), "2 running; 1 move under way"));
  CHECK(contains(view.as_text(), host(nodes[0]).name() + " -> " + host(nodes[1]).name() + ": expecting"));
  set("mode", "advise");
  CHECK(frame().at("mode") == "advise");
  logic().panic("operator", now);
  CHECK(frame().at("panic") == true);
  CHECK(view.as_text().starts_with("Mode:  PANIC"));
}

TEST_CASE("thousands of hosts and tasks are read in slices, and fit a terminal") {
  constexpr std::uint32_t count = 3000;
  Records records;
  JobSpec spec = job_of({task(1_cores, 1h)});
  spec.name = "\x1b[2J";
  const auto shared = std::make_shared<const JobSpec>(spec);
  for (std::uint32_t id = 0; id < count; ++id) {
    records.hosts.push_back({.id = HostId{id}, .name = fmt::format("node{}", id), .facts = HostFacts{}});
    records.jobs.push_back({.id = JobId{id + 1}, .spec = shared});
    records.tasks.push_back({.id = {JobId{id + 1}, 0},
                             .state = TaskState::running,
                             .attempt = AttemptId{id + 1},
                             .host = HostId{id},
                             .started = Time{}});
  }
  const Coordinator logic = must(Coordinator::create({}, records, {}));

  ClusterView view;
  CHECK(refresh(view, logic, {}, 24) > 5);
  CHECK(view.as_json().at("tasks").size() == 24);
  for (const auto part : {ClusterView::Part::all, ClusterView::Part::hosts, ClusterView::Part::tasks})
    CHECK(std::ranges::count(view.as_text(part, 23), '\n') == 23);
  const std::string text = view.as_text(ClusterView::Part::all, 23);
  CHECK_MESSAGE((contains(text, "and 2993 more hosts") && contains(text, "and 2994 more tasks")), text);
  CHECK(!contains(text, "\x1b"));
  CHECK(std::ranges::count(view.as_text(ClusterView::Part::all, 1), '\n') == 4);
}

}  // namespace
}  // namespace wattle::test
