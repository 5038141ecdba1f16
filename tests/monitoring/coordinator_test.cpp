#include <fmt/core.h>

#include <future>

#include "coordinator/daemon/metrics/endpoint.hpp"
#include "coordinator/daemon/metrics/page.hpp"
#include "coordinator/daemon/services.hpp"
#include "coordinator/store/schema.hpp"
#include "coordinator/store/store.hpp"
#include "platform/clock.hpp"
#include "platform/poll.hpp"
#include "tests/coordinator/rig.hpp"
#include "tests/monitoring/pages.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using Series = std::map<std::string, double>;

Series scrape(Rig& rig) { return series_of(metrics_page(survey_of(rig.logic(), rig.now), {})); }

std::string of(Rig& rig, const Node& node, std::string_view metric, std::string_view more = "") {
  return fmt::format("wattle_host_{}{{host=\"{}\"{}}}", metric, rig.host(node).name(), more);
}

bool reaches(Rig& rig, const Node& node, PowerState state) {
  return rig.run_until([&] { return rig.host(node).record.power.state == state; });
}

TEST_CASE("a host shows why it is on, then why and how long it is off, then that it does not wake") {
  Rig rig;
  Node& node = rig.add_switched_host();
  CHECK(scrape(rig).at(R"(wattle_hosts_kept_on{reason="too_soon"})") == 1);

  REQUIRE(reaches(rig, node, PowerState::off));
  const double off_before = scrape(rig).at(of(rig, node, "verified_off_seconds_total"));
  rig.run_for(1h);
  Series series = scrape(rig);
  CHECK(series.contains(of(rig, node, "state", R"(,state="off")")));
  CHECK(series.contains(of(rig, node, "off", R"(,reason="idle")")));
  CHECK(series.at(of(rig, node, "verified_off_seconds_total")) == doctest::Approx(off_before + 3600));
  CHECK(series.at(of(rig, node, "power_offs_total")) == 2);
  CHECK(series.at(of(rig, node, "power_ons_total")) == 1);
  CHECK(series.at(R"(wattle_hosts{state="off"})") == 1);
  CHECK(series.at(R"(wattle_cluster_cores{state="off"})") == 8);

  node.never_boots = true;
  JobSpec spec = job_of({task(2_cores, 1min), task(3_cores, 1min)});
  spec.due_in = 15min;
  rig.submit(spec);
  rig.run_for(20min);
  series = scrape(rig);
  CHECK(series.contains(of(rig, node, "fault", R"(,kind="wake")")));
  CHECK(series.at(R"(wattle_jobs{state="queued"})") == 1);
  CHECK(series.at(R"(wattle_tasks{state="queued"})") == 2);
  CHECK(series.at("wattle_queue_cores") == 5);
  CHECK(series.at("wattle_queue_longest_wait_seconds") == doctest::Approx(1200).epsilon(0.01));
  CHECK(series.at("wattle_jobs_late") == 1);
  CHECK(series.at("wattle_jobs_most_late_seconds") == doctest::Approx(300).epsilon(0.01));
}

TEST_CASE("a shutdown that hangs is a fault, and a silent host's tasks are unknown") {
  Rig rig;
  Node& hangs = rig.add_switched_host();
  hangs.shutdown_hangs = true;
  REQUIRE(reaches(rig, hangs, PowerState::stuck));
  Node& silent = rig.add_host();
  rig.submit(job_of({task(1_cores, 1h)}));
  rig.run_for(1min);
  silent.cut_off = true;
  rig.run_for(1min);

  const Series series = scrape(rig);
  CHECK(series.contains(of(rig, hangs, "fault", R"(,kind="shutdown")")));
  CHECK(series.contains(of(rig, silent, "state", R"(,state="silent")")));
  CHECK(series.at(R"(wattle_tasks{state="unknown"})") == 1);
}

HostEnergy idle(double joules, EnergySource source = EnergySource::ipmi,
                EnergyScope scope = EnergyScope::host) {
  return {.source = source, .scope = scope, .idle = {joules}, .metered = from_seconds(joules)};
}

TEST_CASE("energy counts from the start, never falls, outlasts its host, and keeps scopes apart") {
  const auto survey_with = [](std::vector<HostEnergy> energy, bool removed = false) {
    return ClusterFigures{.hosts = {{.name = "a", .removed = removed, .counters = {std::move(energy)}}}};
  };
  SinceStart counters(survey_with({idle(1000)}));
  const auto page_of = [&](ClusterFigures survey) {
    counters.rebase(survey);
    return series_of(metrics_page(survey, {}));
  };
  const std::string whole = R"(wattle_host_energy_joules_total{host="a",source="ipmi",scope="host"})";

  CHECK(!page_of(survey_with({idle(1000)})).contains(whole));
  CHECK(page_of(survey_with({idle(1300)})).at(whole) == 300);
  CHECK(page_of(survey_with({idle(1200)})).at(whole) == 300);
  const Series two = page_of(survey_with({idle(50, EnergySource::rapl, EnergyScope::cpu)}));
  CHECK(two.at(whole) == 300);
  CHECK(two.at(R"(wattle_cluster_energy_joules_total{part="idle",source="rapl",scope="cpu"})") == 50);
  const Series removed = page_of(survey_with({idle(1400)}, true));
  CHECK(!removed.contains(whole));
  CHECK(removed.at(R"(wattle_cluster_energy_joules_total{part="idle",source="ipmi",scope="host"})") == 400);
}

TEST_CASE("the coordinator's page has what the reference lists") {
  const HostFigures host{.name = "a",
                         .state = "off",
                         .why_off = "held",
                         .why_on = "busy",
                         .hold = "off",
                         .drained = true,
                         .faults = {"wake"},
                         .fitted = FittedCurve{},
                         .counters = {{idle(1)}}};
  const std::string page = metrics_page(ClusterFigures{.hosts = {host}, .power_cap = Watts{500}},
                                        {.jobs_ended = {{"done", 1}}, .size = 1_MiB, .free = 1_GiB});
  check_page(page);
  CHECK(metrics_on(page) == documented_metrics("The coordinator's metrics"));
}

TEST_CASE("10,000 hosts and 20,000 jobs are surveyed in slices, and only hosts add series") {
  constexpr std::uint32_t hosts = 10'000;
  constexpr std::uint32_t jobs = 20'000;
  Records records;
  for (std::uint32_t id = 0; id < hosts; ++id)
    records.hosts.push_back({.id = HostId{id},
                             .name = fmt::format("node{}", id),
                             .facts = HostFacts{.fitted = FittedCurve{}},
                             .energy = idle(1),
                             .power = {.state = PowerState::off}});
  const auto spec = std::make_shared<const JobSpec>(job_of({task(1_cores, 1h)}));
  for (std::uint32_t id = 1; id <= jobs; ++id) records.jobs.push_back({.id = JobId{id}, .spec = spec});
  const Coordinator logic = must(Coordinator::create({}, records, {}));

  SurveyWalk walk;
  int slices = 1;
  while (!walk.step(logic, {})) ++slices;
  CHECK(slices > 20);
  const Series series = series_of(metrics_page(std::move(walk).result(), {}));
  CHECK(series.at(R"(wattle_hosts{state="off"})") == hosts);
  CHECK(series.at(R"(wattle_jobs{state="queued"})") == jobs);
  CHECK(series.size() < 9 * hosts + 100);
}

/// The endpoint beside a loop that the test turns by hand.
struct Served {
  [[nodiscard]] platform::Database open_store() const {
    return must(platform::Database::open(folder / "store.sqlite", store_schema()));
  }
  [[nodiscard]] std::future<std::string> ask() const {
    return std::async(std::launch::async, fetch, "http://" + address + "/metrics");
  }
  void wait_for_letter(Duration most) const {
    std::vector<platform::Watch> watches{{.fd = services.mailbox.fd()}};
    platform::poll(watches, platform::now() + most);
  }
  Series scrape() {
    auto page = ask();
    while (page.wait_for(1ms) != std::future_status::ready) services.mailbox.deliver();
    return series_of(page.get());
  }

  TempDir folder;
  std::string address = free_address();
  platform::CoordinatorConfig config{.state_dir = folder.path(),
                                     .metrics = must(platform::parse_address(address))};
  Services services{.logic = must(Coordinator::create({}, {}, platform::now())),
                    .store = open_store(),
                    .logs = must(LogStore::open(folder / "logs", 1_GiB))};
  std::optional<MetricsEndpoint> endpoint = must(serve_metrics(config, services));
};

TEST_CASE("a store that refuses or hangs shows, and so does its recovery") {
  Served served;
  CHECK(served.scrape().at("wattle_store_up") == 1);
  served.services.store_trouble = Error{"the disk is full"};
  Series series = served.scrape();
  CHECK(series.at("wattle_store_up") == 0);
  CHECK(series.at("wattle_store_wait_seconds") > 0);

  served.services.store_trouble.reset();
  REQUIRE(served.services.once_stored.size() == 1);
  served.services.once_stored.front()();
  series = served.scrape();
  CHECK(series.at("wattle_store_up") == 1);
  CHECK(series.at("wattle_store_wait_seconds") == 0);
}

TEST_CASE("each job that ends is counted once, by its result") {
  Served served;
  Records records;
  const auto spec = std::make_shared<const JobSpec>(job_of({task(1_cores, 1h)}));
  for (const auto& [id, kind, deadline] :
       {std::tuple(JobId{1}, "job.done", Time{1h}), std::tuple(JobId{2}, "job.failed", Time{3h})}) {
    records.jobs.push_back({.id = id, .spec = spec, .deadline = deadline, .ended = Time{2h}});
    records.events.push_back({.kind = "job.submitted", .job = id});
    records.events.push_back({.kind = kind, .job = id});
  }
  must(served.services.store.transaction([&] { return write_records(served.services.store, records); }));
  served.scrape();
  const Series series = served.scrape();
  CHECK(series.at(R"(wattle_jobs_ended_total{result="done"})") == 1);
  CHECK(series.at(R"(wattle_jobs_ended_total{result="failed"})") == 1);
  CHECK(series.at(R"(wattle_jobs_ended_total{result="cancelled"})") == 0);
  CHECK(series.at("wattle_jobs_ended_late_total") == 1);
}

TEST_CASE("moves and their pauses count from the coordinator's start") {
  Served served;
  const auto store = [&](JobId job, Duration paused, const std::vector<std::string>& kinds) {
    Records records{.tasks = {{.id = {job, 0}, .moves = {.paused = paused, .begun = {Time{1h}}}}}};
    for (const std::string& kind : kinds) records.events.push_back({.kind = kind, .job = job});
    must(served.services.store.transaction([&] { return write_records(served.services.store, records); }));
  };
  store(JobId{1}, 1min, {"task.moved"});
  served.endpoint.reset();
  served.endpoint.emplace(must(serve_metrics(served.config, served.services)));
  store(JobId{1}, 63s, {"task.moving", "task.moved"});
  store(JobId{2}, 4s, {"task.move_failed", "task.move_failed"});
  served.scrape();
  const Series series = served.scrape();
  CHECK(series.at(R"(wattle_moves_total{result="done"})") == 1);
  CHECK(series.at(R"(wattle_moves_total{result="failed"})") == 2);
  CHECK(series.at("wattle_move_paused_seconds_total") == 7);
}

TEST_CASE("advice mode and a panic show") {
  Rig rig;
  CHECK(scrape(rig).at("wattle_advice_mode") + scrape(rig).at("wattle_panic") == 0);
  rig.set("mode", "advise");
  CHECK(scrape(rig).at("wattle_advice_mode") == 1);
  rig.logic().panic("operator", rig.now);
  CHECK(scrape(rig).at("wattle_panic") == 1);
}

TEST_CASE("a scrape that the loop never answers says so, and its letter outlasts the endpoint") {
  Served served;
  auto page = served.ask();
  served.wait_for_letter(1min);
  served.endpoint.reset();
  served.services.mailbox.deliver();
  CHECK(!contains(page.get(), "wattle_hosts"));
  CHECK(series_of(metrics_page(std::nullopt, {})).at("wattle_coordinator_loop_up") == 0);
}

TEST_CASE("an address that is taken or cannot be scraped is an error") {
  Served served;
  const auto second = serve_metrics(served.config, served.services);
  REQUIRE(!second);
  CHECK(contains(describe(second.error()), served.address));

  const auto read = [&](const std::string& address) {
    return platform::read_coordinator_config(
        must(platform::TomlFile::read(served.folder.write("config.toml", "metrics = '" + address + "'"))));
  };
  CHECK(must(read("[::1]:9743")).metrics.value().port == 9743);
  CHECK(!read("127.0.0.1:0"));
  CHECK(!read("9743"));
}

}  // namespace
}  // namespace wattle::test
