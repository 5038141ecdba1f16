#include <fcntl.h>
#include <sys/stat.h>

#include <map>
#include <thread>

#include "platform/mailbox.hpp"
#include "platform/transport/checkpoint_protocol.hpp"
#include "platform/transport/checkpoint_transfer.hpp"
#include "platform/transport/connection.hpp"

namespace wattle::platform {
namespace {

namespace protocol = checkpoint_protocol;

constexpr Bytes most_per_question = 1_KiB;

struct Answer {
  std::string_view status;
  std::string payload;
};

Answer ok(std::string payload) { return {protocol::status::ok, std::move(payload)}; }
Answer later(std::string why) { return {protocol::status::later, std::move(why)}; }
Answer refuse(std::string why) { return {protocol::status::never, std::move(why)}; }

class Served {
 public:
  OfferedCheckpoint offered;

  [[nodiscard]] bool is_for(const PublicKey& key) const { return offered.offer.key == to_text(key); }

  Answer answer(std::string_view verb, std::uint64_t offset) {
    if (verb == protocol::verb::describe) return description();
    if (!file_ && !open())
      return errno == ENOENT ? later("it has not made the checkpoint") : unreadable(errno_text(errno));
    if (verb == protocol::verb::size) return ok(std::to_string(size_.value));
    if (verb == protocol::verb::sum) return sum();
    if (verb == protocol::verb::read && std::cmp_less(offset, size_.value))
      return read({static_cast<std::int64_t>(offset)});
    return refuse("it cannot answer such a question");
  }

 private:
  static Answer unreadable(const std::string& why) { return refuse("it cannot read the checkpoint: " + why); }

  [[nodiscard]] Answer description() const {
    if (!offered.description) return later("it has not described the task");
    if (std::ssize(*offered.description) > most_description_bytes.value)
      return refuse("its description of the task is longer than " + to_text(most_description_bytes));
    return ok(*offered.description);
  }

  bool open() {
    Fd file(::open(offered.file.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat facts {};
    if (!file || fstat(file.get(), &facts) != 0) return false;
    file_ = std::move(file);
    size_ = {facts.st_size};
    return true;
  }

  // What is read in order is summed on the way, so an unbroken transfer reads the file once.
  Answer read(Bytes offset) {
    auto chunk = protocol::read_chunk(file_.get(), offset, size_);
    if (!chunk) return unreadable(chunk.error().what);
    if (offset == checksum_.covered()) checksum_.add(*chunk);
    return ok(std::move(*chunk));
  }

  Answer sum() {
    const auto added =
        checksum_.add_from(file_.get(), std::min(size_, checksum_.covered() + protocol::sum_step));
    if (!added) return unreadable(added.error().what);
    return ok(checksum_.covered() == size_ ? checksum_.value() : "");
  }

  protocol::Checksum checksum_;
  Fd file_;
  Bytes size_;
};

}  // namespace

struct CheckpointServer::Impl {
  explicit Impl(Listener opened)
      : listener(std::move(opened)), thread([this](const std::stop_token& stop) { serve(stop); }) {}

  void serve(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [&] { mailbox.post([] {}); });
    std::vector<Watch> watches = listener.watches();
    watches.push_back({.fd = mailbox.fd()});
    while (!stop.stop_requested()) {
      poll(watches, never);
      // One question a round, and the offers after it, so that none is answered under a withdrawn offer.
      auto frames = receive_frames(listener.socket());
      mailbox.deliver();
      if (!frames.empty()) reply_to(frames);
      if (watches.front().readable)
        listener.answer_handshakes([&](const PublicKey& key, std::string_view) { return admits(key); });
    }
  }

  [[nodiscard]] bool admits(const PublicKey& key) const {
    return std::any_of(served.begin(), served.end(), [&](const auto& one) { return one.second.is_for(key); });
  }

  void reply_to(std::vector<zmq::message_t>& frames) {
    const Answer answer = frames.size() == 3 && frames[1].to_string_view() == protocol::name
                              ? answer_to(frames.back())
                              : refuse("it speaks another protocol");
    // If the asker is gone or is not reading, it will ask again.
    send_frames(listener.socket(), {frames.front().to_string_view(), protocol::name,
                                    frames.back().to_string_view(), answer.status, answer.payload});
  }

  Answer answer_to(zmq::message_t& question) {
    const auto words = split(question.to_string_view(), ' ');
    const auto attempt = words.size() == 3 ? protocol::number_in(words[1]) : std::nullopt;
    const auto offset = protocol::number_in(words.back());
    if (!attempt || !offset) return refuse("it cannot read the question");
    const auto sender = sender_of(question);
    const auto found = served.find(AttemptId{*attempt});
    if (!sender || found == served.end() || !found->second.is_for(*sender))
      return later("it does not offer this checkpoint to this host");
    return found->second.answer(words[0], *offset);
  }

  void replace(const std::vector<OfferedCheckpoint>& offers) {
    auto before = std::exchange(served, {});
    for (const OfferedCheckpoint& offered : offers) {
      auto same = before.extract(offered.offer.attempt);
      if (same && same.mapped().offered.file == offered.file) served.insert(std::move(same));
      served[offered.offer.attempt].offered = offered;
    }
  }

  Listener listener;
  Mailbox mailbox;
  std::map<AttemptId, Served> served;
  std::jthread thread;  // Last, since it uses all the others.
};

CheckpointServer::CheckpointServer(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
CheckpointServer::CheckpointServer(CheckpointServer&& other) noexcept = default;
CheckpointServer::~CheckpointServer() = default;

Result<CheckpointServer> CheckpointServer::listen(const Address& address, const KeyPair& keys) {
  auto listener = Listener::open(address, keys, most_per_question);
  if (!listener) return fail(listener.error());
  return CheckpointServer(std::make_unique<Impl>(std::move(*listener)));
}

std::uint16_t CheckpointServer::port() const { return impl_->listener.port(); }

void CheckpointServer::offer(std::vector<OfferedCheckpoint> offers) {
  impl_->mailbox.post([&impl = *impl_, offers = std::move(offers)] { impl.replace(offers); });
}

}  // namespace wattle::platform
