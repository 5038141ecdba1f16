#include "coordinator/logic/image_book.hpp"

#include <algorithm>

namespace wattle::coordinator {
namespace {

constexpr std::size_t most_entries = 10'000;

}  // namespace

void ImageBook::note_prepared(const TaskSpec& spec, Duration taken) {
  if (std::max({pulls_.size(), started_.size(), succeeded_.size()}) >= most_entries) *this = {};
  Duration& longest = pulls_[spec.image];
  pulls_in_all_ += std::max(longest, taken) - longest;
  longest = std::max(longest, taken);
}

Duration ImageBook::pull_time(const TaskSpec& spec) const {
  if (pulls_.empty()) return {};
  const auto found = pulls_.find(spec.image);
  return found != pulls_.end() ? found->second : pulls_in_all_ / std::ssize(pulls_);
}

bool ImageBook::started_elsewhere(const TaskSpec& spec, HostId host) const {
  const auto found = started_.find(spec.image);
  return found != started_.end() && found->second.has_other_than(host);
}

bool ImageBook::succeeded_elsewhere(const TaskSpec& spec, HostId host) const {
  const auto found = succeeded_.find(program_of(spec));
  return found != succeeded_.end() && found->second.has_other_than(host);
}

std::size_t program_of(const TaskSpec& spec) {
  std::string words = spec.image;
  for (const std::string& word : spec.command) (words += '\0') += word;
  return std::hash<std::string>{}(words);
}

}  // namespace wattle::coordinator
