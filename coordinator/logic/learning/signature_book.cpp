#include "coordinator/logic/learning/signature_book.hpp"

#include <algorithm>

#include "coordinator/logic/image_book.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::int64_t most_frames = 32;
constexpr std::size_t most_programs = 10'000;
// Counters are read each second, so a shorter step would show only when they were read.
constexpr Duration least_step = 2s;

/// Moves `mean` towards `other` by that one's share of their time.
void blend(UseFrame& mean, const UseFrame& other, double share) {
  for (const auto field :
       {&UseFrame::cores, &UseFrame::memory, &UseFrame::disk_bytes, &UseFrame::network_bytes})
    mean.*field += (other.*field - mean.*field) * static_cast<float>(share);
}

}  // namespace

void Signature::extend(const UseFrame& use, Duration age) {
  while (age > step_ * most_frames) halve();
  while (length_ < age) {
    const Duration begun = length_ % step_;
    const Duration added = std::min(age - length_, step_ - begun);
    if (begun == Duration::zero()) frames_.push_back(use);
    blend(frames_.back(), use, to_seconds(added) / to_seconds(begun + added));
    length_ += added;
  }
}

void Signature::halve() {
  for (std::size_t first = 0; first < frames_.size(); first += 2) {
    UseFrame joined = frames_[first];
    const Duration both = std::min(2 * step_, length_ - step_ * static_cast<std::int64_t>(first));
    if (first + 1 < frames_.size())
      blend(joined, frames_[first + 1], 1 - to_seconds(step_) / to_seconds(both));
    frames_[first / 2] = joined;
  }
  frames_.resize((frames_.size() + 1) / 2);
  step_ *= 2;
}

const UseFrame& Signature::at(double progress) const {
  const double index = std::clamp(progress, 0.0, 1.0) * to_seconds(length_) / to_seconds(step_);
  return frames_[std::min(static_cast<std::size_t>(index), frames_.size() - 1)];
}

void SignatureBook::note(const Task& task, const AttemptStatus& status, Duration age) {
  Recording& own = recordings_[task.record.id];
  if (own.attempt != status.attempt) own = {.attempt = status.attempt, .program = program_of(*task.spec)};
  const Duration step = age - own.signature.length();
  if (step <= Duration::zero() || (step < least_step && !status.ended)) return;

  const auto rate = [&](Bytes now, Bytes before) {
    return static_cast<float>(static_cast<double>(std::max(now - before, Bytes{}).value) / to_seconds(step));
  };
  UseFrame use{
      static_cast<float>(std::max(0.0, (status.consumed.cpu - own.cpu) / (task.spec->cores * step)))};
  own.cpu = status.consumed.cpu;
  if (const auto& footprint = status.footprint) {
    use.memory = static_cast<float>(footprint->memory / task.spec->memory);
    use.disk_bytes = rate(footprint->disk, own.footprint.disk);
    use.network_bytes = rate(footprint->network, own.footprint.network);
    own.footprint = *footprint;
  }
  own.signature.extend(use, age);
}

void SignatureBook::note_end(const Task& task, bool is_whole_run) {
  auto entry = recordings_.extract(task.record.id);
  if (entry && is_whole_run) keep(entry.mapped().program, std::move(entry.mapped().signature));
}

void SignatureBook::note_stored(const Task& task) {
  const TaskRecord& record = task.record;
  if (!record.started || !record.ended || *record.ended <= *record.started) return;
  const Duration length = *record.ended - *record.started;
  Signature flat;
  flat.extend({static_cast<float>(record.consumed.cpu / (task.spec->cores * length))}, length);
  keep(program_of(*task.spec), std::move(flat));
}

void SignatureBook::keep(std::size_t program, Signature signature) {
  if (signature.length() == Duration::zero()) return;
  if (programs_.size() >= most_programs)
    std::erase_if(programs_, [&](const auto& entry) { return entry.second.run + most_programs / 2 < runs_; });
  programs_[program] = {std::make_shared<const Signature>(std::move(signature)), ++runs_};
}

std::shared_ptr<const Signature> SignatureBook::find(std::size_t program) const {
  const auto found = programs_.find(program);
  return found == programs_.end() ? nullptr : found->second.signature;
}

const SignatureBook::Recording* SignatureBook::recording(TaskId task) const {
  const auto found = recordings_.find(task);
  if (found == recordings_.end() || found->second.signature.length() == Duration::zero()) return nullptr;
  return &found->second;
}

}  // namespace wattle::coordinator
