#include "agent/daemon/logs/log_shipper.hpp"

#include "agent/daemon/engine/task_containers.hpp"
#include "agent/daemon/pause.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

constexpr std::size_t chunk_size = 256 << 10;
static_assert(2 * chunk_size <= platform::most_log_chunk_bytes.value, "a chunk may run a frame over");

// Sends the frames that the coordinator does not have yet.
class Upload {
 public:
  enum class State { open, refused, broken };

  Upload(AttemptId attempt, const LogSink& sink) : attempt_(attempt), sink_(sink) { send(0, {}); }

  void add(std::string_view frame) {
    if (waiting_.empty() && position_ + frame.size() <= stored_) {
      position_ += frame.size();
      return;
    }
    // If the engine has dropped old output, the offsets no longer agree. Whole frames keep the log readable.
    if (waiting_.empty()) position_ = stored_;
    waiting_ += frame;
    if (waiting_.size() >= chunk_size) flush();
  }

  void flush() {
    const std::uint64_t end = position_ + waiting_.size();
    while (state_ == State::open && stored_ < end) {
      const std::uint64_t offset = stored_;
      send(offset, waiting_.substr(offset - position_));
      if (state_ == State::open && stored_ <= offset) state_ = State::broken;
    }
    position_ = end;
    waiting_.clear();
  }

  [[nodiscard]] State state() const { return state_; }

 private:
  void send(std::uint64_t offset, std::string bytes) {
    const auto ack = sink_({attempt_, offset, std::move(bytes)});
    if (!ack)
      state_ = State::broken;
    else if (ack->refused)
      state_ = State::refused;
    else
      stored_ = ack->stored;
  }

  AttemptId attempt_;
  const LogSink& sink_;
  State state_ = State::open;
  std::uint64_t stored_ = 0;
  std::uint64_t position_ = 0;  ///< Where `waiting_` begins.
  std::string waiting_;
};

}  // namespace

LogShipper::LogShipper(Engine& engine, platform::Mailbox& mailbox, std::function<LogSink()> connect,
                       LogQuota quota)
    : engine_(engine), connect_(std::move(connect)), quota_(quota), collectors_(2, mailbox) {}

LogShipper::~LogShipper() {
  stop_.request_stop();
  for (Follower& follower : followers_) follower.thread.request_stop();
}

void LogShipper::follow(AttemptId attempt) {
  followers_.remove_if([](const Follower& follower) { return follower.finished.load(); });
  if (followers_.size() >= most_followers) return;
  Follower& follower = followers_.emplace_back();
  follower.attempt = attempt;
  follower.thread = std::jthread([this, &follower](const std::stop_token& stop) {
    // The stream also ends when the engine restarts, so only `collect` knows that there is no more.
    while (ship(follower.attempt, true, stop) && pause(stop, 5s)) continue;
    follower.finished = true;
  });
}

void LogShipper::collect(AttemptId attempt, std::function<void()> collected) {
  for (Follower& follower : followers_)
    if (follower.attempt == attempt) follower.thread.request_stop();
  collectors_.run([this, attempt] { return ship(attempt, false, stop_.get_token()); },
                  [collected = std::move(collected)](bool complete) {
                    if (complete) collected();
                  });
}

bool LogShipper::ship(AttemptId attempt, bool follow, const std::stop_token& stop) {
  const LogSink sink = connect_();
  while (!pass(attempt, follow, sink, stop))
    if (!pause(stop, 1s)) return false;
  return true;
}

// Reads the output from its start. Returns false if it is worth trying again.
bool LogShipper::pass(AttemptId attempt, bool follow, const LogSink& sink, const std::stop_token& stop) {
  Upload upload(attempt, sink);
  if (upload.state() != Upload::State::open) return upload.state() == Upload::State::refused;
  LogTrimmer trimmer(quota_, [&](std::string_view frame) { upload.add(frame); });
  const auto read = engine_.logs(container_name(attempt), follow, [&](std::string_view bytes) {
    const bool framed = trimmer.feed(bytes);
    if (follow) upload.flush();
    return framed && upload.state() == Upload::State::open && !stop.stop_requested();
  });
  if (stop.stop_requested() || (!read && read.error().unanswered())) return false;
  if (!read && !follow && !read.error().not_found())
    platform::log::warning("{}", describe(read.error().error));
  if (!follow) trimmer.finish();
  upload.flush();
  return upload.state() != Upload::State::broken;
}

}  // namespace wattle::agent
