#include "agent/host/sensors/ipmi/sdr.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"

namespace wattle::agent::ipmi {
namespace {

// Network functions, each with its commands.
constexpr std::uint8_t sensor_event = 0x04;
constexpr std::uint8_t get_sensor_reading = 0x2D;
constexpr std::uint8_t storage = 0x0A;
constexpr std::uint8_t reserve_repository = 0x22;
constexpr std::uint8_t get_record = 0x23;

// Completion codes.
constexpr std::uint8_t reservation_lost = 0xC5;
constexpr std::uint8_t not_present = 0xCB;

constexpr std::uint16_t last_record = 0xFFFF;
constexpr std::size_t most_records = 4096;
// Many BMCs cannot return more at once.
constexpr std::size_t piece = 16;

// Places in a full sensor record.
namespace at {
constexpr std::size_t type = 3, length = 4, owner = 5, lun = 6, number = 7, units = 20, base_unit = 21,
                      linearisation = 23, m = 24, b = 26, exponents = 29, name_length = 47, name = 48;
}
constexpr std::size_t header_size = 5;
constexpr std::uint8_t full_sensor = 0x01;
constexpr std::uint8_t bmc_address = 0x20;
constexpr std::uint8_t unit_watts = 6;

int signed_bits(int value, int bits) { return value >= 1 << (bits - 1) ? value - (1 << bits) : value; }
int ten_bits(const Octets& record, std::size_t place) {
  return signed_bits(record[place] | (record[place + 1] >> 6 << 8), 10);
}

// Some supplies set the bit for "percent" on plain watts, so only rates and modifiers rule a sensor out.
bool measures_watts(const Octets& record) {
  return record[at::base_unit] == unit_watts && (record[at::units] & 0x3E) == 0 &&
         record[at::units] >> 6 != 3 && record[at::owner] == bmc_address &&
         (record[at::linearisation] & 0x7F) == 0;
}

PowerSensor decode(const Octets& record) {
  const double scale = std::pow(10, signed_bits(record[at::exponents] >> 4, 4));
  const double offset_scale = std::pow(10, signed_bits(record[at::exponents] & 0x0F, 4));
  std::string name(record.begin() + at::name, record.end());
  name = name.substr(0, std::min<std::size_t>(record[at::name_length] & 0x1F, name.find('\0')));
  return {.name = printable(trimmed(name)),
          .number = record[at::number],
          .lun = static_cast<std::uint8_t>(record[at::lun] & 3),
          .format = static_cast<PowerSensor::Format>(record[at::units] >> 6),
          .step = {ten_bits(record, at::m) * scale},
          .offset = {ten_bits(record, at::b) * offset_scale * scale}};
}

class Repository {
 public:
  explicit Repository(const Transport& transport) : transport_(transport) {}

  [[nodiscard]] std::uint16_t next() const { return next_; }

  /// Reads no more of the next record than it takes to rule it out.
  Result<std::optional<PowerSensor>> take() {
    id_ = next_;
    record_.clear();
    auto read = read_up_to(header_size);
    if (!read) return fail(read.error());
    const std::size_t size = std::min(header_size + record_[at::length], at::name + 16);
    if (record_[at::type] != full_sensor || size < at::name) return std::nullopt;
    if (read = read_up_to(at::linearisation + 1); !read) return fail(read.error());
    if (!measures_watts(record_)) return std::nullopt;
    return read_up_to(size).map([&] { return std::optional(decode(record_)); });
  }

 private:
  // Any other reader of the repository cancels the reservation by taking its own.
  Result<Reply> get(std::size_t count) {
    const auto byte = [](std::size_t value) { return static_cast<std::uint8_t>(value); };
    for (int attempt = 0;; ++attempt) {
      if (reservation_.empty()) {
        const auto reserved = ask(transport_, {storage, reserve_repository});
        if (!reserved) return reserved;
        reservation_ = reserved->code == 0 && reserved->data.size() >= 2 ? reserved->data : Octets{0, 0};
      }
      auto reply = ask(transport_, {storage,
                                    get_record,
                                    {reservation_[0], reservation_[1], byte(id_), byte(id_ >> 8),
                                     byte(record_.size()), byte(count)}});
      if (!reply || reply->code != reservation_lost || attempt == 5) return reply;
      reservation_.clear();
    }
  }

  Result<> read_up_to(std::size_t size) {
    while (record_.size() < size) {
      const auto reply = get(std::min(piece, size - record_.size()));
      if (!reply) return fail(reply.error());
      if (reply->code != 0 || reply->data.size() <= 2)
        return fail(reply->refusal("the BMC lists no sensors"));
      next_ = static_cast<std::uint16_t>(reply->data[0] | reply->data[1] << 8);
      record_.insert(record_.end(), reply->data.begin() + 2, reply->data.end());
    }
    return {};
  }

  const Transport& transport_;
  Octets reservation_;
  Octets record_;
  std::uint16_t id_ = 0;
  std::uint16_t next_ = 0;
};

}  // namespace

Result<std::vector<PowerSensor>> list_power_sensors(const Transport& transport, const std::stop_token& stop) {
  std::vector<PowerSensor> sensors;
  Repository repository(transport);
  // Some chains of records run in a circle.
  std::set<std::uint16_t> seen{last_record};
  while (seen.insert(repository.next()).second && seen.size() < most_records) {
    if (stop.stop_requested()) return fail("the BMC's sensors were not read to the end");
    const auto sensor = repository.take();
    if (!sensor) return fail(sensor.error());
    const auto same = [&](const PowerSensor& other) {
      return other.number == (*sensor)->number && other.lun == (*sensor)->lun;
    };
    if (*sensor && std::ranges::none_of(sensors, same)) sensors.push_back(**sensor);
  }
  return sensors;
}

Result<std::optional<Watts>> read_sensor(const Transport& transport, const PowerSensor& sensor) {
  const auto reply = ask(transport, {sensor_event, get_sensor_reading, {sensor.number}, sensor.lun});
  if (!reply) return fail(reply.error());
  if (reply->code == not_present) return std::nullopt;
  if (reply->code != 0 || reply->data.size() < 2)
    return fail(reply->refusal("the BMC does not read its sensor " + in_quotes(sensor.name)));
  const bool scanning = (reply->data[1] & 0x40) != 0;
  const bool unavailable = (reply->data[1] & 0x20) != 0;
  if (!scanning || unavailable) return std::nullopt;
  int raw = reply->data[0];
  if (sensor.format != PowerSensor::Format::plain) raw = signed_bits(raw, 8);
  if (sensor.format == PowerSensor::Format::ones_complement && raw < 0) ++raw;
  return sensor.step * raw + sensor.offset;
}

}  // namespace wattle::agent::ipmi
