#include "platform/transport/wire.hpp"

#include <functional>
#include <limits>

#include "platform/transport/blobs.hpp"
#include "platform/transport/wire.pb.h"
#include "tests/support/check.hpp"

namespace wattle::test {

using namespace platform;
using namespace std::string_literals;

namespace {

constexpr ClusterId cluster{42};

HostReport full_report() {
  return {.stamp = {1, 2, 3},
          .sent = Time{4s},
          .facts = {.hardware_id = "hardware",
                    .kernel_boot = "boot",
                    .address = "10.0.0.7",
                    .capacity = {8_cores, 16_GiB, {1000}, 4},
                    .labels = {{"rack", "4"}},
                    .curve = {{60}, {120}, {-20}, {5}, {3}},
                    .can_shut_down = true,
                    .can_sleep = true,
                    .can_hand_over = true,
                    .checkpoints = {{"x86_64", "avx sse2", "node:7421"}},
                    .segments = {{0x0A000000, 0xFFFFFF00}},
                    .allowed = {{"/srv"}, {"/dev/dri"}, {{80, 90}}, {{"render"}}},
                    .architecture = "arm64",
                    .images = {ImageKey{1}, ImageKey{~0ULL}}},
          .not_ready = "the engine is down",
          .attempts = {{.attempt = AttemptId{~0ULL},
                        .task = {JobId{5}, 6},
                        .submitted = Time{7s},
                        .phase = AttemptPhase::ended,
                        .request = 1_cores,
                        .memory = 2_GiB,
                        .limit = 3_cores,
                        .limit_reason = "qmix",
                        .consumed = {{8.5}, Joules{0}, 9, Joules{0}},
                        .started = Time{},
                        .ended = Time{10s},
                        .outcome = Outcome{Ending::unhealthy, 0, "late", Obstacle::gpus_taken},
                        .health = Health::failing,
                        .gpus = {"GPU-1"}},
                       {}},
          .energy = HostEnergy{EnergySource::rapl, EnergyScope::cpu, {1}, {2}, {3}, 4s},
          .shutdown = ShutdownAnswer{11, {"a login", ""}},
          .rehearsal = ShutdownAnswer{12},
          .moves = {{AttemptId{13}, "no room"}},
          .relay_trouble = "no route",
          .gpus_in_outside_use = 2};
}

Assignment full_assignment() {
  return {AttemptId{1},
          {JobId{2}, 3},
          Time{4s},
          "job",
          JobKind::service,
          std::make_shared<TaskSpec>(TaskSpec{.name = "t", .image = "i", .submitter = {{"ada", {100, 200}}}}),
          {{"WATTLE_INDEX", "3"}},
          Time{5s},
          false,
          Resumption{AttemptId{6}, CoreSeconds{7}, 8s, PeerAgent{"node:7421", "key"}},
          "ada",
          {},
          {{"db", "10.0.0.7"}},
          {"GPU-1"}};
}

void check_same(const Assignment& a, const Assignment& b) {
  const auto fields = [](const Assignment& x) {
    return std::tie(x.attempt, x.task, x.submitted, x.job_name, x.kind, *x.spec, x.env, x.deadline,
                    x.may_start, x.resumes->from, x.resumes->work_left, x.resumes->ran, x.resumes->source,
                    x.addresses, x.gpus);
  };
  CHECK((fields(a) == fields(b)));
}

template <class T>
void check_stored(const T& value) {
  CHECK((must(from_blob<T>(to_blob(value))) == value));
}

}  // namespace

TEST_CASE("every field of a message arrives, and absent stays apart from zero") {
  for (const ToCoordinator& message : std::initializer_list<ToCoordinator>{
           full_report(), HostReport{}, Enrol{KeyPair::generate().public_key, "hardware"},
           LogChunk{AttemptId{1}, 2, "\0\xff"s}, ExecOutput{SessionId{1}, 2, "\0\xff"s, 3, 0, "lost"},
           HistoryChunk{StreamId{~0ULL}, Time{3s}, {"\0\xff"s, ""}, "board"}})
    CHECK((must(decode_to_coordinator(encode(message, cluster), cluster)) == message));

  const ExecRequest request{SessionId{1}, AttemptId{2}, {"sh", ""}, true, true};
  CHECK(std::get<ExecRequest>(must(decode_to_agent(encode(request, cluster), cluster))) == request);
  const ExecInput input{SessionId{1}, 2, "\0\xff"s, true, 3, 4, true};
  CHECK(std::get<ExecInput>(must(decode_to_agent(encode(input, cluster), cluster))) == input);

  const HostOrders sent{.stamp = {1, 2, 3},
                        .run = {full_assignment()},
                        .stop = {AttemptId{4}},
                        .hand_over = {AttemptId{10}},
                        .forget = {AttemptId{5}},
                        .follow_logs = {AttemptId{6}},
                        .expect = {{AttemptId{11}, full_assignment().spec, PeerAgent{"node:7421", "key"}}},
                        .offer = {{AttemptId{12}, "key"}},
                        .wake = {{"02:00:00:00:00:01", "10.0.0.255", 7}},
                        .shutdown = ShutdownRequest{7, Time{8s}, true, "02:00:00:00:00:02"},
                        .rehearsal = ShutdownRequest{13, Time{}},
                        .hands_off = true,
                        .scaling = "none",
                        .slot = 9s,
                        .heartbeat = 0s};
  const auto got = std::get<HostOrders>(must(decode_to_agent(encode(sent, cluster), cluster)));
  const auto fields = [](const HostOrders& x) {
    return std::tie(x.stamp, x.stop, x.forget, x.follow_logs, x.shutdown, x.scaling, x.slot, x.heartbeat,
                    x.hand_over, x.offer, x.wake, x.rehearsal, x.hands_off, x.expect.at(0).from,
                    *x.expect[0].spec, x.expect[0].source);
  };
  CHECK((fields(got) == fields(sent)));
  check_same(got.run.at(0), sent.run[0]);
}

TEST_CASE("stored values come back") {
  const HostReport report = full_report();
  check_stored(report.facts);
  check_stored(*report.energy);
  check_stored(report.attempts[0]);
  check_stored(Outcome{});
  check_stored(PowerSwitch{});
  check_stored(PowerSwitch{IpmiSwitch{"bmc", 6230, "user", "/etc/password", 17}});
  check_stored(PowerSwitch{WakeOnLanSwitch{"02:00:00:00:00:01", "10.0.0.255", 7}});
  check_same(must(from_blob<Assignment>(to_blob(full_assignment()))), full_assignment());
}

TEST_CASE("released bytes keep their meaning, and fields from the future are skipped") {
  const std::string outcome = "\x08\x01\x2a\x07\x08\x01\x10\x02\x1a\x01x";
  CHECK(must(from_blob<Outcome>(outcome)) == Outcome{Ending::out_of_memory, 1, "x"});
  CHECK(must(from_blob<Outcome>(outcome + "\x78\x01")).detail == "x");
  CHECK(contains(from_blob<HostFacts>(outcome).error().cause, "damaged"));
  CHECK(contains(from_blob<Outcome>("").error().cause, "damaged"));
  CHECK(contains(from_blob<Outcome>(outcome + "\x08\x02").error().cause, "newer"));

  const std::string ack = "\x08\x01\x11\x2a\0\0\0\0\0\0\0\x42\x06\x08\x07\x10\x09\x18\x01"s;
  CHECK(std::get<LogAck>(must(decode_to_agent(ack, cluster))) == LogAck{AttemptId{7}, 9, true});
}

TEST_CASE("a buggy host's report is refused, with the field") {
  using Edit = std::function<void(pb::Envelope&)>;
  const auto status = [](pb::Envelope& e) { return e.mutable_report()->mutable_attempts(0); };
  const auto facts = [](pb::Envelope& e) { return e.mutable_report()->mutable_facts(); };
  const std::pair<Edit, const char*> rows[] = {
      {[](auto& e) { e.set_version(2); }, "protocol version 2"},
      {[](auto& e) { e.set_cluster(43); }, "another cluster"},
      {[](auto& e) { e.mutable_orders(); }, "not expected"},
      {[](auto& e) { e.mutable_enrol()->set_public_key("short"); }, "public key"},
      {[](auto& e) { e.mutable_log_chunk()->set_offset(~0ULL); }, "size of a log"},
      {[](auto& e) { e.mutable_history_chunk()->add_slices(std::string(2 << 20, 'x')); },
       "size of a history"},
      {[](auto& e) { e.mutable_report()->set_sent(std::numeric_limits<std::int64_t>::min()); }, "time"},
      {[](auto& e) { e.mutable_report()->mutable_energy()->set_idle_joules(-1); }, "counter"},
      {[&](auto& e) { status(e)->set_joules(std::nan("")); }, "counter"},
      {[&](auto& e) { status(e)->set_phase(static_cast<pb::AttemptPhase>(99)); }, "phase"},
      {[&](auto& e) { status(e)->set_request_millicores(-1); }, "cores"},
      {[&](auto& e) { status(e)->set_task_index(max_tasks_per_job); }, "index"},
      {[&](auto& e) { facts(e)->set_memory_bytes(1LL << 62); }, "memory"},
      {[&](auto& e) { facts(e)->set_address("\x1b[2J"); }, "address"},
      {[&](auto& e) { facts(e)->mutable_curve()->set_cpu_watts(INFINITY); }, "power curve"}};
  for (const auto& row : rows) {
    pb::Envelope envelope;
    REQUIRE(envelope.ParseFromString(encode(full_report(), cluster)));
    row.first(envelope);
    const auto decoded = decode_to_coordinator(envelope.SerializeAsString(), cluster);
    REQUIRE_FALSE_MESSAGE(decoded, row.second);
    CHECK_MESSAGE(contains(decoded.error().cause, row.second), decoded.error().cause);
  }
  CHECK(contains(decode_to_coordinator("GET / HTTP/1.1", cluster).error().cause, "not in wattle's protocol"));
}

TEST_CASE("an engine's words are mended, so that they never cost a report") {
  const HostReport sent{.not_ready = "bad\xff\n" + std::string(100'000, 'x')};
  const auto got = std::get<HostReport>(must(decode_to_coordinator(encode(sent, cluster), cluster)));
  CHECK(got.not_ready.starts_with("bad\\xff\\nxx"));
  CHECK(got.not_ready.size() == 2000);
}

}  // namespace wattle::test
