#include "platform/sql/group_writer.hpp"

namespace wattle::platform {

GroupWriter::GroupWriter(Database database, Mailbox& mailbox, Listener listener, Duration retry_after)
    : database_(std::move(database)),
      mailbox_(mailbox),
      listener_(std::move(listener)),
      retry_after_(retry_after),
      thread_([this] { serve(); }) {}

GroupWriter::~GroupWriter() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void GroupWriter::submit(WriteId id, Write write) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back({id, std::move(write)});
  changed_.notify_one();
}

void GroupWriter::serve() {
  std::vector<Entry> group;
  for (bool last_try = false; !last_try;) {
    std::unique_lock lock(mutex_);
    if (group.empty())
      changed_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
    else
      changed_.wait_for(lock, retry_after_, [this] { return stopping_; });
    last_try = stopping_;
    std::move(waiting_.begin(), waiting_.end(), std::back_inserter(group));
    waiting_.clear();
    lock.unlock();

    if (group.empty()) continue;
    if (const auto done = commit(group); done) {
      mailbox_.post([tell = listener_.confirmed, id = group.back().id] { tell(id); });
      group.clear();
    } else {
      mailbox_.post([tell = listener_.failed, error = done.error()] { tell(error); });
    }
  }
}

Result<> GroupWriter::commit(const std::vector<Entry>& group) {
  return database_.transaction([&]() -> Result<> {
    for (const Entry& entry : group)
      if (auto written = entry.write(database_); !written) return written;
    return {};
  });
}

}  // namespace wattle::platform
