#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/files.hpp"
#include "platform/transport/checkpoint_conversation.hpp"
#include "platform/transport/checkpoint_protocol.hpp"

namespace wattle::platform {
namespace {

namespace protocol = checkpoint_protocol;

// What is asked for and not yet stored. It bounds both ends' memory, and fills 10 Gbit/s up to 0.8 ms away.
constexpr Bytes window = 1_MiB;
constexpr Bytes flush_every = 8_MiB;

std::filesystem::path part_of(const std::filesystem::path& file) { return file.native() + ".part"; }

class Download {
 public:
  Download(const CheckpointRequest& request, const std::filesystem::path& file, const std::stop_token& stop)
      : source_(request, stop), file_(std::filesystem::absolute(file)), stop_(stop), most_(request.most) {}

  Result<Bytes> run() {
    return learn_size()
        .and_then([&] { return take_up_part(); })
        .and_then([&] { return fetch_rest(); })
        .and_then([&] { return publish(); })
        .map([&] { return size_; });
  }

 private:
  [[nodiscard]] Bytes stored() const { return checksum_.covered(); }

  [[nodiscard]] tl::unexpected<Error> cannot_store(std::string cause, bool is_full = false) const {
    return fail("cannot store a checkpoint in " + printable(file_.parent_path().native()), std::move(cause),
                is_full ? "free some space on its disk" : "");
  }
  [[nodiscard]] tl::unexpected<Error> cannot_store(int code) const {
    return cannot_store(errno_text(code), code == ENOSPC || code == EDQUOT);
  }

  Result<> learn_size() {
    const auto text = source_.answer_to(protocol::verb::size);
    if (!text) return fail(text.error());
    const auto size = protocol::number_in(*text);
    if (!size || std::cmp_greater(*size, most_.value))
      return source_.error("the checkpoint is larger than " + to_text(most_));
    size_ = {static_cast<std::int64_t>(*size)};
    return {};
  }

  Result<> take_up_part() {
    part_ = Fd(::open(part_of(file_).c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    struct stat facts {};
    if (!part_ || fstat(part_.get(), &facts) != 0) return cannot_store(errno);
    const Bytes found{facts.st_size};
    if (found > size_) return start_over();
    while (stored() < found) {
      if (stop_.stop_requested()) return cannot_store(ECANCELED);
      if (!checksum_.add_from(part_.get(), std::min(found, stored() + protocol::sum_step)))
        return start_over();
    }
    return {};
  }

  Result<> start_over() {
    checksum_ = {};
    if (ftruncate(part_.get(), 0) != 0) return cannot_store(errno);
    return {};
  }

  Result<> fetch_rest() {
    const bool resumes = stored() > Bytes{};
    const auto theirs =
        check_room().and_then([&] { return copy(); }).and_then([&] { return sources_checksum(); });
    if (!theirs) return fail(theirs.error());
    if (*theirs == checksum_.value()) return {};
    if (!resumes)
      return source_.error("the checkpoint does not match its checksum", "check both hosts' disks");
    // A power cut may have spoilt the part.
    return start_over().and_then([&] { return fetch_rest(); });
  }

  // Better refused than found out by filling a disk that others need.
  Result<> check_room() const {
    std::error_code unknown;
    const std::uintmax_t room = std::filesystem::space(file_.parent_path(), unknown).available;
    if (std::cmp_less_equal((size_ - stored()).value, room)) return {};
    return cannot_store(fmt::format("it takes {}, and {} are free", rounded(size_),
                                    rounded(Bytes{static_cast<std::int64_t>(room)} + stored())),
                        true);
  }

  Result<> copy() {
    for (Bytes asked = stored(), flushed = stored(); stored() < size_;) {
      for (; asked < std::min(size_, stored() + window); asked += protocol::chunk_size)
        source_.ask(protocol::verb::read, asked);
      const auto chunk = source_.answer();
      if (!chunk) return fail(chunk.error());
      if (std::cmp_not_equal(chunk->size(), std::min(protocol::chunk_size, size_ - stored()).value))
        return source_.error("the checkpoint has changed on its way");
      if (!write_all(part_.get(), chunk->to_string_view())) return cannot_store(errno);
      checksum_.add(chunk->to_string_view());
      if (stored() - flushed < flush_every) continue;
      // The disk works meanwhile, and the last fsync, which holds up the agent's other writes, stays short.
      sync_file_range(part_.get(), flushed.value, 0, SYNC_FILE_RANGE_WRITE);
      flushed = stored();
    }
    return {};
  }

  Result<std::string> sources_checksum() {
    Result<std::string> sum;
    for (Bytes summed; sum && sum->empty() && summed <= size_; summed += protocol::sum_step)
      sum = source_.answer_to(protocol::verb::sum);
    return sum;
  }

  Result<> publish() {
    const Fd folder(::open(file_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder || fsync(part_.get()) != 0 || rename(part_of(file_).c_str(), file_.c_str()) != 0 ||
        fsync(folder.get()) != 0)
      return cannot_store(errno);
    return {};
  }

  protocol::Checksum checksum_;  ///< Of all that is stored.
  CheckpointConversation source_;
  std::filesystem::path file_;
  std::stop_token stop_;
  Bytes most_;
  Bytes size_;
  Fd part_;
};

}  // namespace

Result<std::string> probe(const CheckpointRequest& request, const std::stop_token& stop) {
  return CheckpointConversation(request, stop).answer_to(protocol::verb::describe);
}

Result<Bytes> fetch(const CheckpointRequest& request, const std::filesystem::path& file,
                    const std::stop_token& stop) {
  if (struct stat facts{}; stat(file.c_str(), &facts) == 0) return Bytes{facts.st_size};
  auto size = Download(request, file, stop).run();
  if (!size && !stop.stop_requested()) discard_fetched(file);
  return size;
}

void discard_fetched(const std::filesystem::path& file) {
  unlink(part_of(file).c_str());
  unlink(file.c_str());
}

}  // namespace wattle::platform
