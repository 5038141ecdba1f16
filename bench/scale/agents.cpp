// Thousands of simulated agents, each with its own key and encrypted connection. fleet.py runs it.
//
//   bench-agents enrol STATE_DIR COUNT             writes a store in which that many have joined
//   bench-agents run STATE_DIR FIRST COUNT PORT    reports for them, and prints "EPOCH AGENTS TASKS" each
//   second

#include <fmt/core.h>

#include <cstring>
#include <thread>

#include "bench/scale/obedient_host.hpp"
#include "coordinator/store/schema.hpp"
#include "coordinator/store/store.hpp"
#include "platform/clock.hpp"
#include "platform/transport/sockets.hpp"
#include "platform/transport/wire.hpp"

namespace wattle::bench {
namespace {

using namespace platform;

constexpr Duration heartbeat = 5s;

KeyPair keys_of(std::uint32_t index) {
  KeyBytes secret{};
  std::memcpy(&secret.at(8), &index, sizeof index);
  return KeyPair::from_secret(secret);
}

KeyPair coordinators_keys(const std::filesystem::path& state) {
  return load_or_make_key_file(state / "coordinator.key").value();
}

void enrol(const std::filesystem::path& state, std::uint32_t count) {
  coordinators_keys(state);
  coordinator::Records records;
  for (std::uint32_t index = 0; index < count; ++index) {
    const HostFacts facts = ObedientHost(index, now()).facts();
    records.hosts.push_back({.id = HostId{index},
                             .name = fmt::format("h{}", index),
                             .key = to_text(keys_of(index).public_key),
                             .hardware_id = facts.hardware_id,
                             .facts = facts});
  }
  Database store = Database::open(state / "store.sqlite", coordinator::store_schema()).value();
  if (const auto done = store.transaction([&] { return write_records(store, records); }); !done)
    throw std::runtime_error(describe(done.error()));
}

struct Cluster {
  Address address;
  PublicKey key;
  zmq::context_t context{1, 60'000};
};

struct SimulatedAgent {
  ObedientHost host;
  KeyPair keys;
  zmq::socket_t socket;

  // Like a real one, it leaves reconnecting to libzmq.
  void take_turn(Cluster& cluster) {
    if (!socket) {
      socket = network_socket(cluster.context, zmq::socket_type::dealer, cluster.address);
      socket.set(zmq::sockopt::reconnect_ivl_max, 1000);
      socket.set(zmq::sockopt::immediate, true);
      set_key(socket, ZMQ_CURVE_SERVERKEY, cluster.key.bytes);
      set_key(socket, ZMQ_CURVE_PUBLICKEY, keys.public_key.bytes);
      set_key(socket, ZMQ_CURVE_SECRETKEY, keys.secret);
      socket.connect(endpoint(cluster.address));
    }
    hear(cluster);
    send_frames(socket, {encode(host.report(now()), cluster_id(cluster.key))});
  }

  void hear(const Cluster& cluster) {
    for (auto frames = receive_frames(socket); !frames.empty(); frames = receive_frames(socket)) {
      host.obey(std::get<HostOrders>(
                    decode_to_agent(frames.front().to_string_view(), cluster_id(cluster.key)).value()),
                now());
    }
  }
};

void print_progress(const std::vector<SimulatedAgent>& agents) {
  std::uint64_t epoch = 0;
  std::size_t tasks = 0;
  for (const SimulatedAgent& agent : agents) {
    epoch = std::max(epoch, agent.host.epoch());
    tasks += agent.host.running();
  }
  fmt::print("{} {} {}\n", epoch,
             std::ranges::count(agents, epoch, [](const auto& one) { return one.host.epoch(); }), tasks);
  std::ignore = std::fflush(stdout);
}

[[noreturn]] void run(Cluster& cluster, std::uint32_t first, std::uint32_t count) {
  std::vector<SimulatedAgent> agents;
  for (std::uint32_t index = first; index < first + count; ++index)
    agents.push_back({ObedientHost(index, now()), keys_of(index), {}});
  Time printed = now();
  for (Time due = now();;) {
    for (SimulatedAgent& agent : agents) {
      due = std::max(due + heartbeat / count, now() - 100ms);
      if (due > now() + 2ms) std::this_thread::sleep_for(due - now());
      agent.take_turn(cluster);
      if (now() < printed + 1s) continue;
      printed = now();
      print_progress(agents);
    }
  }
}

}  // namespace
}  // namespace wattle::bench

int main(int argc, char** argv) {
  using namespace wattle::bench;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto count_at = [&](std::size_t place) {
    return static_cast<std::uint32_t>(std::stoul(words[place]));
  };
  if (words.size() == 3 && words[0] == "enrol") {
    enrol(words[1], count_at(2));
    return 0;
  }
  if (words.size() != 5 || words[0] != "run") {
    fmt::print(stderr, "run bench/scale/fleet.py\n");
    return 2;
  }
  Cluster cluster{{"127.0.0.1", static_cast<std::uint16_t>(count_at(4))},
                  coordinators_keys(words[1]).public_key};
  run(cluster, count_at(2), count_at(3));
}
