#include "agent/host/sensors/ipmi/power.hpp"

#include "core/text.hpp"

namespace wattle::agent::ipmi {
namespace {

constexpr std::uint8_t group_extension = 0x2C;
constexpr std::uint8_t get_power_reading = 0x02;
constexpr std::uint8_t dcmi_group = 0xDC;
constexpr std::uint8_t system_statistics = 0x01;

}  // namespace

Result<Power> PowerGauge::from_dcmi(const Reply& reply) const {
  const Octets& data = reply.data;
  if (reply.code != 0 || data.size() < 18 || data[0] != dcmi_group)
    return fail(reply.refusal("the BMC gives no DCMI power reading"));
  // The minimum, maximum and average that follow cover a time of the BMC's choosing, which can be days.
  return judge_dcmi({static_cast<double>(data[1] | data[2] << 8)}, (data[17] & 0x40) != 0, settings_);
}

Result<Power> PowerGauge::from_sensors(const std::stop_token& stop) {
  if (!sensors_) {
    auto listed = list_power_sensors(transport_, stop);
    if (!listed) return fail(listed.error());
    sensors_ = std::move(*listed);
  }
  if (picked_.empty()) {
    std::vector<std::string> names;
    for (const PowerSensor& sensor : *sensors_) names.push_back(sensor.name);
    const auto places = pick_host_sensors(names, settings_);
    if (!places) return fail(places.error());
    picked_ = *places;
  }
  Power sum;
  for (const std::size_t place : picked_) {
    const PowerSensor& sensor = (*sensors_)[place];
    const auto watts = read_sensor(transport_, sensor);
    if (!watts) return fail(watts.error());
    if (*watts) add_sensor(sum, sensor.name, **watts);
    // A supply without a reading is absent or unplugged, and the others carry its load.
    if (!*watts && (picked_.size() == 1 || !settings_.sensors.empty()))
      return fail("the BMC's sensor " + in_quotes(sensor.name) + " has no reading");
  }
  return believable(sum);
}

Result<Power> PowerGauge::operator()(const std::stop_token& stop) {
  if (method_ == Method::sensors || !settings_.sensors.empty()) return from_sensors(stop);
  const auto reply =
      ask(transport_, {group_extension, get_power_reading, {dcmi_group, system_statistics, 0x00, 0x00}});
  if (!reply) return fail(reply.error());
  auto by_dcmi = from_dcmi(*reply);
  if (by_dcmi) method_ = Method::dcmi;
  if (method_ == Method::dcmi) return by_dcmi;

  auto by_sensors = from_sensors(stop);
  if (by_sensors) method_ = Method::sensors;
  // Of two failures, the one with a cure is of more use.
  return by_sensors || by_dcmi.error().cure.empty() ? by_sensors : by_dcmi;
}

}  // namespace wattle::agent::ipmi
