#include <future>
#include <set>

#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/transport/enrolment.hpp"
#include "platform/transport/server.hpp"
#include "platform/transport/sockets.hpp"
#include "platform/transport/uplink.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace platform;

namespace {

/// A server on loopback that enrols and answers as a coordinator does, and one agent's uplink.
struct Pair {
  TempDir dir;
  KeyPair keys = KeyPair::generate();
  std::set<PublicKey> admitted;
  std::optional<Server> server;
  std::uint16_t port = 0;
  bool answers = true;
  bool knows_history = true;
  std::vector<Received> enrolments;
  std::vector<Received> reports;
  std::vector<Received> chunks;

  JoinToken token;
  std::optional<Uplink> uplink;
  std::vector<HostOrders> orders;

  Pair() { listen(); }

  void listen() {
    server.emplace(must(Server::listen({"127.0.0.1", port}, keys,
                                       [this](const PublicKey& key) { return admitted.contains(key); })));
    port = server->port();
  }

  JoinToken invite(const std::string& name = "a") {
    token = {{"127.0.0.1", port}, keys.public_key, name, KeyPair::generate()};
    admitted.insert(token.one_time_key.public_key);
    return token;
  }

  Reception call(const std::function<Reception()>& from_host) {
    auto result = std::async(std::launch::async, from_host);
    until([&] { return result.wait_for(0s) == std::future_status::ready; }, 5ms);
    return result.get();
  }

  Reception enrol_host(Duration patience = 30s) {
    const Identity identity{must(pending_keys(dir.path(), token)), token};
    const Reception reception = call([&] { return enrol(identity, "board", patience); });
    if (reception) must(store_as_enrolled(dir.path(), identity));
    return reception;
  }

  void start_agent(Duration patience = 300ms) {
    uplink.reset();
    if (!has_identity(dir.path())) REQUIRE(enrol_host());
    uplink.emplace(
        must(Uplink::open({.state_folder = dir.path(), .hardware_id = "board", .patience = patience})));
  }

  void report(std::uint64_t generation) { uplink->send({.stamp = {.generation = generation}}, now()); }

  void answer(const Received& received) {
    ToAgent reply = Enrolled{};
    if (const auto* enrol = std::get_if<Enrol>(&received.message)) {
      enrolments.push_back(received);
      admitted.insert(enrol->key);
    } else if (const auto* chunk = std::get_if<LogChunk>(&received.message)) {
      chunks.push_back(received);
      reply = LogAck{chunk->attempt, chunk->offset + chunk->bytes.size()};
    } else if (const auto* slices = std::get_if<HistoryChunk>(&received.message)) {
      chunks.push_back(received);
      reply = knows_history ? ToAgent(HistoryAck{slices->stream, Time{5s}}) : Refusal{"not expected here"};
    } else {
      reports.push_back(received);
      reply = HostOrders{.stamp = std::get<HostReport>(received.message).stamp};
    }
    if (answers) server->send(received.route, reply);
  }

  /// Runs both ends. Without a `tick`, only their own watches and timers wake the loop.
  void until(const std::function<bool()>& done, Duration tick = 60s) {
    const Time deadline = now() + 60s;
    while (!done()) {
      std::vector<Watch> watches = server ? server->watches() : std::vector<Watch>{};
      if (uplink)
        for (const Watch& watch : uplink->watches()) watches.push_back(watch);
      poll(watches, std::min(now() + tick, uplink ? uplink->next_wake() : never));
      REQUIRE(now() < deadline);
      if (server)
        for (const Received& received : server->receive()) answer(received);
      if (uplink)
        for (const HostOrders& given : uplink->receive(now())) orders.push_back(given);
    }
  }

  void until_answered(std::uint64_t generation) {
    until([&] { return !orders.empty() && orders.back().stamp.generation == generation; });
  }
  void until_trouble(std::string_view cause) {
    until([&] { return uplink->trouble() && contains(uplink->trouble()->cause, cause); });
  }
  void join(Duration patience = 300ms) {
    start_agent(patience);
    report(1);
    until_answered(1);
    orders.clear();
  }
};

/// A client with an admitted key that does not follow the protocol.
struct BuggyPeer {
  zmq::context_t context;
  zmq::socket_t socket{context, zmq::socket_type::dealer};

  explicit BuggyPeer(Pair& pair, bool encrypted = true) {
    const KeyPair keys = KeyPair::generate();
    pair.admitted.insert(keys.public_key);
    socket.set(zmq::sockopt::linger, 0);
    if (encrypted) {
      set_key(socket, ZMQ_CURVE_SERVERKEY, pair.keys.public_key.bytes);
      set_key(socket, ZMQ_CURVE_PUBLICKEY, keys.public_key.bytes);
      set_key(socket, ZMQ_CURVE_SECRETKEY, keys.secret);
    }
    zmq_socket_monitor(socket.handle(), "inproc://drops", ZMQ_EVENT_DISCONNECTED);
    drops.connect("inproc://drops");
    socket.connect(endpoint({"127.0.0.1", pair.port}));
  }
  ~BuggyPeer() { zmq_socket_monitor(socket.handle(), nullptr, 0); }

  bool was_dropped() { return !receive_frames(drops).empty(); }

  zmq::socket_t drops{context, zmq::socket_type::pair};
};

}  // namespace

TEST_CASE_FIXTURE(Pair, "a host enrols with the one-time key, and reports with its own") {
  invite();
  join(1h);
  REQUIRE(enrolments.size() == 1);
  const Enrol enrol = std::get<Enrol>(enrolments[0].message);
  CHECK(enrolments[0].sender == token.one_time_key.public_key);
  CHECK(enrol.hardware_id == "board");
  CHECK(enrol.key != token.one_time_key.public_key);
  CHECK(reports.at(0).sender == enrol.key);
  CHECK(uplink->host_name() == "a");
  CHECK_FALSE(uplink->trouble());

  admitted.erase(token.one_time_key.public_key);
  join(1h);
  CHECK(enrolments.size() == 1);
  CHECK(reports.back().sender == enrol.key);
}

TEST_CASE_FIXTURE(Pair, "enrolment survives lost answers and a crash, with the same key throughout") {
  invite();
  answers = false;
  while (enrolments.size() < 2) CHECK_FALSE(enrol_host(100ms).error().is_final);
  CHECK_FALSE(has_identity(dir.path()));
  answers = true;
  join();
  for (const Received& enrolment : enrolments)
    CHECK(std::get<Enrol>(enrolment.message).key == reports[0].sender);
}

TEST_CASE_FIXTURE(Pair, "a new token makes a new identity, but a refused one does not cost the old") {
  invite();
  join();
  const PublicKey old_key = reports.back().sender;

  admitted.erase(invite("b").one_time_key.public_key);
  const Rebuff rebuff = enrol_host().error();
  CHECK(rebuff.is_final);
  CHECK(contains(rebuff.error.cure, "wattle host add b"));
  CHECK(server->refusals().unknown_keys > 0);
  CHECK(contains(server->refusals().latest, "127.0.0.1"));

  join();
  CHECK(reports.back().sender == old_key);

  invite("c");
  REQUIRE(enrol_host());
  join();
  CHECK(reports.back().sender != old_key);
  CHECK(uplink->host_name() == "c");
}

TEST_CASE_FIXTURE(Pair, "a removed key is cut off at once, and gets back in when it is admitted again") {
  invite();
  join();
  const auto before = std::exchange(admitted, {});
  const std::size_t heard = reports.size();
  report(2);
  until_trouble("refuses this host's key");
  CHECK(reports.size() == heard);
  admitted = before;
  until_answered(2);
  CHECK_FALSE(uplink->trouble());
}

TEST_CASE_FIXTURE(Pair, "after an outage only the newest report arrives") {
  invite();
  join();
  server.reset();
  report(2);
  until_trouble("");
  for (std::uint64_t generation = 3; generation <= 50; ++generation) report(generation);
  reports.clear();
  listen();
  until_answered(50);
  for (const Received& received : reports)
    CHECK(std::get<HostReport>(received.message).stamp.generation == 50);
}

TEST_CASE_FIXTURE(Pair, "a restarted server hears from a quiet host without being asked") {
  invite();
  join(1h);
  server.reset();
  listen();
  until_answered(1);
  CHECK(reports.size() == 2);
}

TEST_CASE_FIXTURE(Pair, "a last report leaves even if the agent ends at once") {
  invite();
  join(1h);
  for (std::uint64_t generation = 2; generation <= 9; ++generation) report(generation);
  uplink.reset();
  until([&] { return std::get<HostReport>(reports.back().message).stamp.generation == 9; });
  until([&] { return !server->send(reports.back().route, Enrolled{}); }, 10ms);
}

TEST_CASE_FIXTURE(Pair, "a coordinator with another key is named as the cause") {
  invite();
  REQUIRE(enrol_host());
  enrolments.clear();
  server.reset();
  keys = KeyPair::generate();
  listen();
  start_agent();
  until_trouble("another key");
  CHECK(contains(enrol_host().error().error.cause, "not as this cluster's coordinator"));
  CHECK(enrolments.empty());
}

TEST_CASE_FIXTURE(Pair, "a log channel follows the host to a new key, and stops when it has none") {
  invite();
  join();
  LogChannel channel = uplink->log_channel().another();
  const auto sender_of_chunk = [&] {
    chunks.clear();
    auto ack = std::async(std::launch::async, [&] { return channel.send({AttemptId{7}}, 60s); });
    until([&] { return !chunks.empty(); });
    must(ack.get());
    return chunks[0].sender;
  };
  const PublicKey first = sender_of_chunk();
  invite();
  REQUIRE(enrol_host());
  CHECK(must(own_keys(dir.path())).public_key != first);
  CHECK(sender_of_chunk() == must(own_keys(dir.path())).public_key);
  must(forget_identity(dir.path()));
  CHECK(contains(channel.send({}).error().what, "no cluster"));
}

TEST_CASE_FIXTURE(Pair, "logs go over a connection of their own, under the host's key") {
  invite();
  join();
  auto ack = std::async(std::launch::async, [channel = uplink->log_channel()]() mutable {
    return channel.send({AttemptId{7}, 10, std::string(most_log_chunk_bytes.value, 'x')}, 60s);
  });
  until([&] { return !chunks.empty(); });
  CHECK(must(ack.get()) == LogAck{AttemptId{7}, 10 + (1 << 20)});
  CHECK(chunks[0].sender == reports[0].sender);
  CHECK(chunks[0].route != reports.back().route);
  CHECK(contains(uplink->log_channel().send({}, 50ms).error().cause, "does not answer"));
}

TEST_CASE_FIXTURE(Pair, "history names its hardware, and its refusal leaves the reports alone") {
  invite();
  join();
  LogChannel channel = uplink->log_channel();
  const auto send = [&] {
    chunks.clear();
    auto ack = std::async(std::launch::async, [&] { return channel.send_history({StreamId{7}}, 60s); });
    until([&] { return !chunks.empty(); });
    return ack.get();
  };
  knows_history = false;
  CHECK(!send());
  CHECK(channel.was_refused());
  CHECK(!uplink->trouble());

  knows_history = true;
  CHECK(must(send()) == HistoryAck{StreamId{7}, Time{5s}});
  CHECK(!channel.was_refused());
  CHECK(std::get<HistoryChunk>(chunks[0].message).hardware_id == "board");
}

TEST_CASE_FIXTURE(Pair, "what breaks the protocol reaches nobody, and the server goes on") {
  const std::string sound = encode(HostReport{}, cluster_id(keys.public_key));
  BuggyPeer garbled(*this);
  REQUIRE(send_frames(garbled.socket, {"nonsense"}));
  REQUIRE(send_frames(garbled.socket, {sound, sound}));
  REQUIRE(send_frames(garbled.socket, {encode(HostReport{}, ClusterId{1})}));
  until([&] { return server->refusals().bad_messages == 3; });
  CHECK(contains(server->refusals().latest, "another cluster"));

  BuggyPeer oversized(*this);
  REQUIRE(send_frames(oversized.socket, {std::string(most_message_bytes.value + 1, 'x')}));
  until([&] { return oversized.was_dropped(); }, 10ms);
  BuggyPeer plain(*this, false);
  REQUIRE(send_frames(plain.socket, {sound}));
  until([&] { return plain.was_dropped(); }, 10ms);

  CHECK(reports.empty());
  invite();
  join();
}

TEST_CASE_FIXTURE(Pair, "a peer that does not read cannot hold the server") {
  BuggyPeer deaf(*this);
  REQUIRE(send_frames(deaf.socket, {encode(HostReport{}, cluster_id(keys.public_key))}));
  until([&] { return !reports.empty(); });
  const HostOrders bulky{.stop = std::vector(5000, AttemptId{~0ULL})};
  int sent = 0;
  while (sent < 10'000 && server->send(reports[0].route, bulky)) ++sent;
  CHECK(sent < 10'000);
}

TEST_CASE_FIXTURE(Pair, "a taken port, a missing and a damaged identity get their cures") {
  CHECK(contains(Server::listen({"127.0.0.1", port}, keys, {}).error().cure, "choose another"));
  CHECK_FALSE(has_identity(dir.path()));
  CHECK(contains(Uplink::open({.state_folder = dir.path()}).error().cure, "wattle host add"));
  dir.write("identity", "wattle-identity 1\n");
  CHECK(contains(Uplink::open({.state_folder = dir.path()}).error().cause, "damaged"));
  CHECK(must(read_file(dir / "identity")) == "wattle-identity 1\n");
}

}  // namespace wattle::test
