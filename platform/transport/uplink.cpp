#include "platform/transport/uplink.hpp"

#include <fmt/core.h>

#include <atomic>

#include "platform/clock.hpp"
#include "platform/log.hpp"
#include "platform/transport/connection.hpp"
#include "platform/transport/identity.hpp"

namespace wattle::platform {
namespace {

constexpr int farewell_ms = 500;
constexpr int most_per_batch = 64;
// libzmq replaces a dead connection by itself. Thousands of agents that gave up their handshakes with a busy
// coordinator would keep it busy for ever.
constexpr int silences_before_redialling = 12;

/// Where the host's identity leads.
struct Destination {
  Address address;
  PublicKey key;
  KeyPair own_keys;
  std::string own_name;

  static Result<Destination> read(const UplinkOptions& options, std::size_t place) {
    return read_identity(options.state_folder).map([&](const Identity& identity) {
      const JoinToken& token = identity.token;
      return Destination{options.coordinators.empty() ? options.coordinator.value_or(token.coordinator)
                                                      : options.coordinators.at(place),
                         token.coordinator_key, identity.keys, token.host_name};
    });
  }
  bool operator==(const Destination&) const = default;

  [[nodiscard]] std::string what() const { return "cannot talk to the coordinator at " + to_text(address); }
};

using Handshake = Dialer::Event;

/// A socket to the coordinator.
class Connection : public Dialer {
 public:
  Connection(zmq::context_t& context, const Destination& destination)
      : Dialer(context, destination.address, destination.key, destination.own_keys) {
    socket().set(zmq::sockopt::immediate, true);
    socket().set(zmq::sockopt::sndhwm, 1);
    dial();
  }

  static Result<std::unique_ptr<Connection>> open(zmq::context_t& context, const Destination& destination) {
    try {
      return std::make_unique<Connection>(context, destination);
    } catch (const zmq::error_t& error) {
      return fail(destination.what(), error.what());
    }
  }

  bool send(std::string_view bytes) { return send_frames(socket(), {bytes}); }
  void linger() { zmq_setsockopt(socket().handle(), ZMQ_LINGER, &farewell_ms, sizeof farewell_ms); }

  std::optional<Result<ToAgent>> receive(ClusterId cluster) {
    const auto frames = receive_frames(socket());
    if (frames.empty()) return std::nullopt;
    return decode_to_agent(frames.front().to_string_view(), cluster);
  }
};

/// What an uplink and its channels have in common.
struct Shared {
  zmq::context_t context;
  UplinkOptions options;
  std::atomic<std::size_t> leader = 0;  ///< Its place among the coordinators.
};

/// The uplink's connection to one coordinator.
struct Line {
  Shared* shared = nullptr;
  Destination destination;
  std::unique_ptr<Connection> connection;  ///< Null if it could not be made; then it is tried again.

  std::string newest_report;
  bool must_send = false;
  Time answer_due = never;
  bool was_connected = false;   ///< This socket, before now.
  int silences = 0;             ///< Of this socket, in a row.
  bool cause_is_known = false;  ///< This socket has shown why no answer comes.
  std::optional<Error> trouble;
  std::vector<ExecRequest> exec_requests;

  [[nodiscard]] bool has_message() const { return !newest_report.empty(); }

  void blame(std::string cause, std::string cure) {
    trouble = Error{destination.what(), std::move(cause), std::move(cure)};
    cause_is_known = true;
  }

  void connect(Time now) {
    connection.reset();
    was_connected = cause_is_known = false;
    silences = 0;
    auto opened = Connection::open(shared->context, destination);
    if (opened)
      connection = std::move(*opened);
    else
      blame(opened.error().cause, {});
    must_send = has_message();
    answer_due = must_send || !connection ? now + shared->options.patience : never;
  }

  void ask(Time now) {
    must_send = has_message();
    if (must_send) answer_due = std::min(answer_due, now + shared->options.patience);
  }

  void flush() {
    if (!must_send || !connection) return;
    must_send = !connection->send(newest_report);
  }

  void on_handshake(Handshake handshake, Time now) {
    if (handshake == Handshake::cut) return;
    if (handshake == Handshake::admitted) {
      // A coordinator cannot reach a new connection until it has heard from it.
      if (std::exchange(was_connected, true)) ask(now);
      return;
    }
    constexpr const char* cure = "join again, with a token from `wattle host add NAME --rejoin`";
    if (handshake == Handshake::handshake_failed)
      blame("the handshake fails, so it may have another key than when this host joined",
            fmt::format("check the address; if the coordinator lost its key, {}", cure));
    else
      blame("it refuses this host's key: the host was removed, or the coordinator lost its store", cure);
    answer_due = std::min(answer_due, now + shared->options.patience);
  }

  void on_message(Result<ToAgent>& message, Time now, std::vector<HostOrders>& orders) {
    if (!message) return blame(describe(message.error()), {});
    if (const auto* refusal = std::get_if<Refusal>(&*message))
      return blame("it says: " + refusal->reason, {});
    if (auto* request = std::get_if<ExecRequest>(&*message)) exec_requests.push_back(std::move(*request));
    auto* given = std::get_if<HostOrders>(&*message);
    if (given == nullptr) return;
    orders.push_back(std::move(*given));
    trouble.reset();
    cause_is_known = false;
    silences = 0;
    answer_due = must_send ? now + shared->options.patience : never;
  }

  std::vector<HostOrders> receive(Time now) {
    std::vector<HostOrders> orders;
    if (connection) read(now, orders);
    if (now >= answer_due) on_silence(now);
    flush();
    return orders;
  }

  void on_silence(Time now) {
    if (cause_is_known) return connect(now);
    trouble = Error{destination.what(), "it does not answer",
                    "check that it runs, and that this host can reach that address and port"};
    if (++silences >= silences_before_redialling) return connect(now);
    must_send = has_message();
    answer_due = now + shared->options.patience;
  }

  void read(Time now, std::vector<HostOrders>& orders) {
    while (const auto handshake = connection->next_event()) on_handshake(*handshake, now);
    for (int count = 0; count < most_per_batch && connection; ++count) {
      auto message = connection->receive(cluster_id(destination.key));
      if (!message) break;
      on_message(*message, now, orders);
    }
  }
};

}  // namespace

struct LogChannel::Impl {
  std::shared_ptr<Shared> shared;
  Destination destination;
  std::unique_ptr<Connection> connection;
  bool refused = false;

  template <class Ack>
  Result<Ack> ask(const ToCoordinator& chunk, Duration patience, const auto& answers_it) {
    refused = false;
    const auto current = Destination::read(shared->options, shared->leader);
    if (!current || *current != destination) connection.reset();
    if (!current) return fail(current.error());
    if (!connection) {
      destination = *current;
      auto opened = Connection::open(shared->context, destination);
      if (!opened) return fail(opened.error());
      connection = std::move(*opened);
    }
    auto ack = exchange<Ack>(chunk, now() + patience, answers_it);
    // A late answer must never pass for the next chunk's.
    if (!ack) connection.reset();
    return ack;
  }

  template <class Ack>
  Result<Ack> exchange(const ToCoordinator& chunk, Time deadline, const auto& answers_it) {
    const ClusterId cluster = cluster_id(destination.key);
    const std::string bytes = encode(chunk, cluster);
    for (bool sent = false; now() < deadline;) {
      sent = sent || connection->send(bytes);
      while (const auto handshake = connection->next_event())
        if (handshake == Handshake::key_refused)
          return fail(destination.what(), "it refuses this host's key");
      if (const auto answer = connection->receive(cluster)) {
        if (!*answer) return fail(answer->error());
        refused = std::holds_alternative<Refusal>(**answer);
        if (refused) return fail(destination.what(), std::get<Refusal>(**answer).reason);
        const auto* ack = std::get_if<Ack>(&**answer);
        if (ack != nullptr && answers_it(*ack)) return *ack;
      }
      std::vector<Watch> watches = connection->watches(!sent);
      poll(watches, deadline);
    }
    return fail(destination.what(), "it does not answer");
  }
};

LogChannel::LogChannel(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
LogChannel::LogChannel(LogChannel&& other) noexcept = default;
LogChannel::~LogChannel() = default;

Result<LogAck> LogChannel::send(const LogChunk& chunk, Duration patience) {
  return impl_->ask<LogAck>(chunk, patience, [&](const LogAck& ack) { return ack.attempt == chunk.attempt; });
}

Result<HistoryAck> LogChannel::send_history(HistoryChunk chunk, Duration patience) {
  chunk.hardware_id = impl_->shared->options.hardware_id;
  const StreamId stream = chunk.stream;
  return impl_->ask<HistoryAck>(std::move(chunk), patience,
                                [&](const HistoryAck& ack) { return ack.stream == stream; });
}

Result<ExecInput> LogChannel::send_output(const ExecOutput& output, Duration patience) {
  return impl_->ask<ExecInput>(output, patience,
                               [&](const ExecInput& input) { return input.session == output.session; });
}

bool LogChannel::was_refused() const { return impl_->refused; }

LogChannel LogChannel::another() const { return LogChannel(std::make_unique<Impl>(Impl{impl_->shared})); }

struct Uplink::Impl {
  std::shared_ptr<Shared> shared = std::make_shared<Shared>();
  std::vector<Line> lines;
  ClusterId cluster{};
  std::uint64_t highest_epoch = 0;

  Line& leader() { return lines[shared->leader]; }
};

Uplink::Uplink(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Uplink::Uplink(Uplink&& other) noexcept = default;

Uplink::~Uplink() {
  if (!impl_ || !impl_->leader().connection) return;
  Line& line = impl_->leader();
  // libzmq frees its queue of one on another thread, so the last report may have to wait its turn.
  const Time deadline = now() + std::chrono::milliseconds(farewell_ms);
  for (line.flush(); line.must_send && line.was_connected && now() < deadline; line.flush()) {
    std::array writable{Watch{.socket = line.connection->socket().handle(), .read = false, .write = true}};
    poll(writable, deadline);
  }
  line.connection->linger();
}

Result<Uplink> Uplink::open(const UplinkOptions& options) {
  auto impl = std::make_unique<Impl>();
  impl->shared->options = options;
  for (std::size_t place = 0; place < std::max<std::size_t>(options.coordinators.size(), 1); ++place) {
    const auto destination = Destination::read(options, place);
    if (!destination) return fail(destination.error());
    impl->cluster = cluster_id(destination->key);
    Line& line = impl->lines.emplace_back(Line{impl->shared.get(), *destination});
    line.connect(now());
    if (line.trouble) return fail(*line.trouble);
  }
  if (const auto hidden = check_identity_is_private(options.state_folder); !hidden)
    log::warning("{}", describe(hidden.error()));
  return Uplink(std::move(impl));
}

const std::string& Uplink::host_name() const { return impl_->leader().destination.own_name; }
const Address& Uplink::coordinator() const { return impl_->leader().destination.address; }
const std::optional<Error>& Uplink::trouble() const { return impl_->leader().trouble; }
Time Uplink::next_wake() const {
  return std::ranges::min_element(impl_->lines, {}, &Line::answer_due)->answer_due;
}

std::vector<Watch> Uplink::watches() const {
  std::vector<Watch> watches;
  for (const Line& line : impl_->lines)
    if (line.connection)
      std::ranges::copy(line.connection->watches(line.must_send), std::back_inserter(watches));
  return watches;
}

void Uplink::send(const HostReport& report, Time now) {
  const std::string bytes = encode(report, impl_->cluster);
  for (Line& line : impl_->lines) {
    line.newest_report = bytes;
    line.ask(now);
    line.flush();
  }
}

std::vector<HostOrders> Uplink::receive(Time now) {
  std::vector<HostOrders> all;
  for (std::size_t place = 0; place < impl_->lines.size(); ++place) {
    for (HostOrders& orders : impl_->lines[place].receive(now)) {
      // The state machine drops a deposed leader's orders by the same epoch.
      if (orders.stamp.epoch >= impl_->highest_epoch) impl_->shared->leader = place;
      impl_->highest_epoch = std::max(impl_->highest_epoch, orders.stamp.epoch);
      all.push_back(std::move(orders));
    }
    if (place != impl_->shared->leader) impl_->lines[place].exec_requests.clear();
  }
  return all;
}

std::vector<ExecRequest> Uplink::take_exec_requests() {
  return std::exchange(impl_->leader().exec_requests, {});
}

LogChannel Uplink::log_channel() const {
  return LogChannel(std::make_unique<LogChannel::Impl>(LogChannel::Impl{impl_->shared}));
}

}  // namespace wattle::platform
