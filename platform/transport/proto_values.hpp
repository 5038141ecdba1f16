#pragma once

// Between the plain structs and protobuf's classes, for wire.cpp and blobs.cpp alone.

#include <string>

#include "core/messages.hpp"
#include "core/text.hpp"
#include "platform/transport/wire.pb.h"

namespace wattle::platform {

/// Checks each value on its way in, and remembers the first field that was out of bounds.
class Inspector {
 public:
  void require(bool sound, const char* field) {
    if (!sound && bad_field_ == nullptr) bad_field_ = field;
  }
  /// The value, unless something was wrong with it.
  template <class T>
  [[nodiscard]] Result<T> verdict(T value, std::string_view what) const {
    if (bad_field_ == nullptr) return value;
    return fail(std::string(what), std::string("it has no valid ") + bad_field_);
  }

  template <class T>
  T within(T value, T least, T most, const char* field) {
    require(value >= least && value <= most, field);
    return value;
  }
  /// The enums of wire.proto have the numbers of the plain ones.
  template <class Enum>
  Enum up_to(Enum last, int value, const char* field) {
    return static_cast<Enum>(within(value, 0, static_cast<int>(last), field));
  }
  Cores cores(std::int64_t value) { return within(Cores{value}, {}, most_cores, "number of cores"); }
  Bytes memory(std::int64_t value) { return within(Bytes{value}, {}, most_memory, "size of memory"); }
  BitsPerSecond rate(std::int64_t value) {
    return within(BitsPerSecond{value}, {}, most_bandwidth, "bit rate");
  }
  std::int32_t gpus(std::int32_t value) { return within(value, 0, most_gpus, "number of GPUs"); }
  Duration span(std::int64_t value) { return within(Duration{value}, {}, longest_duration, "duration"); }
  Time time(std::int64_t value);
  /// A time, or `never`.
  Time deadline(std::int64_t value) { return Time{Duration{value}} == never ? never : time(value); }
  double counter(double value) { return within(value, 0.0, 1e18, "counter"); }
  std::uint16_t port(std::uint32_t value) {
    return static_cast<std::uint16_t>(within(value, 0U, 65'535U, "port"));
  }
  /// Text that is passed on as it is, and so must not end early as a C string.
  std::string verbatim(const std::string& text);
  std::vector<std::string> verbatim(const google::protobuf::RepeatedPtrField<std::string>& texts);
  /// A short line that is shown and compared as it is.
  std::string word(const std::string& text, const char* field);

 private:
  const char* bad_field_ = nullptr;
};

/// Text that is only ever shown. It is mended rather than refused, since it often quotes other programs.
std::string remark(std::string_view text);

constexpr std::int64_t ticks(Time time) { return time.time_since_epoch().count(); }

using ProtoLabels = google::protobuf::RepeatedPtrField<pb::Label>;

void put(const Labels& labels, ProtoLabels& out);
void put(const TaskSpec& task, pb::TaskSpec& out);
void put(const JobSpec& job, pb::JobSpec& out);
void put(const Assignment& assignment, pb::Assignment& out);
void put(const Arrival& arrival, pb::Arrival& out);
void put(const Outcome& outcome, pb::Outcome& out);
void put(const AttemptStatus& status, pb::AttemptStatus& out);
void put(const HostFacts& facts, pb::HostFacts& out);
void put(const HostEnergy& energy, pb::HostEnergy& out);
void put(const WakeOnLanSwitch& target, pb::WakeOnLanSwitch& out);
void put(const PowerSwitch& power_switch, pb::PowerSwitch& out);

Labels get(const ProtoLabels& in, Inspector& check);
TaskSpec get(const pb::TaskSpec& in, Inspector& check);
JobSpec get(const pb::JobSpec& in, Inspector& check);
Assignment get(const pb::Assignment& in, Inspector& check);
Arrival get(const pb::Arrival& in, Inspector& check);
Outcome get(const pb::Outcome& in, Inspector& check);
AttemptStatus get(const pb::AttemptStatus& in, Inspector& check);
HostFacts get(const pb::HostFacts& in, Inspector& check);
HostEnergy get(const pb::HostEnergy& in, Inspector& check);
WakeOnLanSwitch get(const pb::WakeOnLanSwitch& in, Inspector& check);
PowerSwitch get(const pb::PowerSwitch& in, Inspector& check);

}  // namespace wattle::platform
