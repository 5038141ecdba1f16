#include "agent/daemon/history/archive.hpp"

#include <unistd.h>

#include <utility>

#include "history/encoding.hpp"
#include "platform/clock.hpp"
#include "platform/host_name.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;

constexpr std::size_t most_bytes_waiting = 512 << 10;
// These bound how long a stopping agent waits.
constexpr Duration answer_time = 2s;
constexpr Duration time_in_a_hurry = 1s;
constexpr Duration longest_round = 10s;
// A coordinator that is too old for history logs each message as a fault.
constexpr Duration rest_after_refusal = 30min;

}  // namespace

Archive::Archive(std::filesystem::path state_folder, std::vector<std::string> ignored_containers)
    : state_folder_(std::move(state_folder)),
      ignored_containers_(std::move(ignored_containers)),
      host_name_(platform::own_host_name()) {}

void Archive::join(std::string host_name, platform::LogChannel channel) {
  host_name_ = std::move(host_name);
  channel_.emplace(std::move(channel));
}

void Archive::write(const std::vector<Minute>& minutes) {
  Users users;
  for (const Minute& minute : minutes) {
    history::Slice slice = to_slice(minute, ignored_containers_, users);
    slice.fold();
    waiting_.push_back(history::encode(slice));
  }
  const auto written = write_waiting();
  const bool failed_before = std::exchange(cannot_write_, !written);
  if (written && failed_before) log::info("the history takes writes again");
  if (written) return;
  if (!failed_before)
    log::error("the energy history is not being kept, though all else goes on: {}",
               describe(written.error()));
  // So that a file that was moved away or mended is seen.
  store_.reset();
  std::size_t bytes = 0;
  for (const std::string& slice : waiting_) bytes += slice.size();
  for (; bytes > most_bytes_waiting; waiting_.pop_front()) bytes -= waiting_.front().size();
}

Result<> Archive::open() {
  if (store_) return {};
  return history::Store::open(state_folder_).and_then([this](history::Store store) {
    return store_.emplace(std::move(store)).check();
  });
}

Result<> Archive::write_waiting() {
  if (auto opened = open(); !opened) return opened;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    auto slice = history::decode(waiting_.front());
    if (!slice) {
      waiting_.pop_front();
      return fail(slice.error());
    }
    if (auto appended = store_->append(host_name_, std::move(*slice)); !appended) return appended;
  }
  return {};
}

void Archive::send() {
  const Time began = platform::now();
  if (!channel_ || !store_ || began < refused_until_) return;
  const auto sent =
      sender_.send(*store_, [&](const platform::HistoryChunk& chunk) -> Result<platform::HistoryAck> {
        const Duration left = began + (in_a_hurry_ ? time_in_a_hurry : longest_round) - platform::now();
        if (left <= Duration::zero()) return fail("the rest of the history is sent later");
        return channel_->send_history(chunk, std::min(left, answer_time));
      });
  if (sent) was_refused_ = false;
  // The loop already says when the coordinator is away.
  if (sent || !channel_->was_refused()) return;
  refused_until_ = began + rest_after_refusal;
  if (!std::exchange(was_refused_, true))
    log::warning(
        "the history stays on this host until the coordinator takes it; an old one must be upgraded: {}",
        describe(sent.error()));
}

}  // namespace wattle::agent
