#include "platform/transport/blobs.hpp"

#include "platform/transport/proto_values.hpp"

namespace wattle::platform {
namespace {

constexpr std::uint32_t blob_version = 1;

/// The field for T. Asking for it replaces a value of another type.
template <class T>
auto& field_for(pb::Stored& stored) {
  if constexpr (std::is_same_v<T, JobSpec>) return *stored.mutable_job();
  if constexpr (std::is_same_v<T, Assignment>) return *stored.mutable_assignment();
  if constexpr (std::is_same_v<T, AttemptStatus>) return *stored.mutable_status();
  if constexpr (std::is_same_v<T, Outcome>) return *stored.mutable_outcome();
  if constexpr (std::is_same_v<T, HostFacts>) return *stored.mutable_facts();
  if constexpr (std::is_same_v<T, HostEnergy>) return *stored.mutable_energy();
  if constexpr (std::is_same_v<T, PowerSwitch>) return *stored.mutable_power_switch();
}

}  // namespace

template <class T>
std::string to_blob(const T& value) {
  pb::Stored stored;
  stored.set_version(blob_version);
  put(value, field_for<T>(stored));
  return stored.SerializeAsString();
}

template <class T>
Result<T> from_blob(std::string_view bytes) {
  constexpr const char* what = "cannot read a stored value";
  pb::Stored stored;
  const bool parsed = stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (parsed && stored.version() > blob_version)
    return fail(what, "a newer wattle wrote it", "run that version or a later one");
  const auto held = stored.value_case();
  const auto& field = field_for<T>(stored);
  if (!parsed || stored.version() == 0 || stored.value_case() != held)
    return fail(what, "it is damaged", "restore the state from a backup");
  Inspector check;
  T value = get(field, check);
  return check.verdict(std::move(value), what);
}

template std::string to_blob(const JobSpec&);
template std::string to_blob(const Assignment&);
template std::string to_blob(const AttemptStatus&);
template std::string to_blob(const Outcome&);
template std::string to_blob(const HostFacts&);
template std::string to_blob(const HostEnergy&);
template std::string to_blob(const PowerSwitch&);

template Result<JobSpec> from_blob(std::string_view);
template Result<Assignment> from_blob(std::string_view);
template Result<AttemptStatus> from_blob(std::string_view);
template Result<Outcome> from_blob(std::string_view);
template Result<HostFacts> from_blob(std::string_view);
template Result<HostEnergy> from_blob(std::string_view);
template Result<PowerSwitch> from_blob(std::string_view);

}  // namespace wattle::platform
