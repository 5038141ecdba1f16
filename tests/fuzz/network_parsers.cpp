// What comes from another machine, or out of a store.

#include "coordinator/logic/coordinator.hpp"
#include "history/encoding.hpp"
#include "platform/log_frames.hpp"
#include "platform/transport/blobs.hpp"
#include "platform/transport/token.hpp"
#include "platform/transport/wire.hpp"
#include "tests/fuzz/parsers.hpp"

namespace wattle::fuzz {
namespace {

using namespace platform;

constexpr ClusterId cluster{7};
constexpr Time noon{1'800'000'000s};

JobSpec a_job() { return {.name = "job", .tasks = {{.name = "work", .image = "a:1", .env = {{"A", "b"}}}}}; }

HostReport a_report() {
  return {.stamp = {1, 1, 1},
          .sent = noon,
          .facts = {.hardware_id = "board",
                    .address = "a.example",
                    .capacity = {8_cores, 8_GiB},
                    .labels = {{"a", "b"}}},
          .attempts = {{.attempt = AttemptId{static_cast<std::uint64_t>(noon.time_since_epoch().count())},
                        .task = {JobId{1}, 0},
                        .submitted = noon,
                        .phase = AttemptPhase::ended,
                        .request = 1_cores,
                        .limit = 1_cores,
                        .started = noon,
                        .ended = noon + 1s,
                        .outcome = Outcome{.exit_code = 0}}},
          .energy = HostEnergy{.idle = Joules{5}, .metered = 1s},
          .shutdown = ShutdownAnswer{1, {"busy"}}};
}

// One host that has been taken over must not bring down the coordinator.
void play(const HostReport& report) {
  const coordinator::Records records{.hosts = {{.name = "a", .hardware_id = "board"}}};
  auto logic = coordinator::Coordinator::create({}, records, noon).value();
  HostReport first = a_report();
  first.stamp.generation = 0;
  first.attempts.clear();
  logic.on_report(HostId{0}, first, noon);
  for (const Time now : {noon, noon + 1s, noon + 1h}) {
    std::ignore = logic.submit(a_job(), {}, "", now);
    std::ignore = logic.advance(now);
    logic.on_report(HostId{0}, report, now);
  }
}

bool wire(std::string_view bytes) {
  const auto up = decode_to_coordinator(bytes, cluster);
  if (const auto* report = up ? std::get_if<HostReport>(&*up) : nullptr) {
    insist(from_blob<HostFacts>(to_blob(report->facts)).has_value(),
           "facts that were accepted can be stored");
    play(*report);
  }
  return any_took(up, decode_to_agent(bytes, cluster));
}

bool blobs(std::string_view bytes) {
  return any_took(from_blob<JobSpec>(bytes), from_blob<Assignment>(bytes), from_blob<AttemptStatus>(bytes),
                  from_blob<Outcome>(bytes), from_blob<HostFacts>(bytes), from_blob<HostEnergy>(bytes),
                  from_blob<PowerSwitch>(bytes));
}

bool token(std::string_view text) { return parse_token(text).has_value(); }

bool frames(std::string_view bytes) {
  LogFrameDecoder halves;
  const bool took =
      halves.feed(bytes.substr(0, bytes.size() / 2)) && halves.feed(bytes.substr(bytes.size() / 2));
  insist(took == LogFrameDecoder().feed(bytes).has_value(), "it does not matter where a log is cut");
  return took;
}

bool slices(std::string_view bytes) { return history::decode(bytes).has_value(); }

}  // namespace

void add_network_parsers(Parsers& parsers) {
  const Assignment assignment{.attempt = AttemptId{1},
                              .task = {JobId{1}, 0},
                              .job_name = "job",
                              .spec = std::make_shared<TaskSpec>(a_job().tasks.front())};
  const KeyPair keys = KeyPair::from_secret({1});
  parsers.push_back(
      {"wire",
       wire,
       {encode(a_report(), cluster), encode(HostOrders{.stamp = {1, 1, 1}, .run = {assignment}}, cluster),
        encode(LogChunk{AttemptId{1}, 0, "text"}, cluster), encode(RemoteCall{1, "{}"}, cluster)}});
  parsers.push_back({"blobs",
                     blobs,
                     {to_blob(a_job()), to_blob(assignment), to_blob(a_report().facts),
                      to_blob(PowerSwitch(WakeOnLanSwitch{.mac = "02:00:00:00:00:01"}))}});
  parsers.push_back(
      {"token", token, {to_text(JoinToken{{"head.example", 7420}, keys.public_key, "a", keys})}});
  parsers.push_back(
      {"frames", frames, {encode_log_frame(LogStream::out, "a") + encode_log_frame(LogStream::err, "b")}});
  history::Slice slice{
      .first = noon, .last = noon + 59s, .observed = 59s, .energy = {{.idle = Joules{5}, .metered = 59s}}};
  slice.tables[{}].keyed["a"] = {};
  parsers.push_back({"slices", slices, {history::encode(slice)}});
}

}  // namespace wattle::fuzz
