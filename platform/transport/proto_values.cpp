#include "platform/transport/proto_values.hpp"

namespace wattle::platform {
namespace {

constexpr std::size_t longest_word = 1024;
constexpr std::size_t longest_remark = 2000;

template <class Plain, class Proto>
constexpr bool same(Plain plain, Proto proto) {
  return static_cast<int>(plain) == static_cast<int>(proto);
}
static_assert(same(Migrate::checkpoint, pb::Migrate_MAX) && same(JobKind::service, pb::JobKind_MAX) &&
                  same(OnFull::reject, pb::OnFull_MAX) && same(Ending::unhealthy, pb::Ending_MAX) &&
                  same(Obstacle::gpus_taken, pb::Obstacle_MAX) && same(Health::failing, pb::Health_MAX) &&
                  same(AttemptPhase::ended, pb::AttemptPhase_MAX) &&
                  same(EnergySource::url, pb::EnergySource_MAX) &&
                  same(EnergyScope::cpu, pb::EnergyScope_MAX),
              "add a new value at the end of both enums");

}  // namespace

Time Inspector::time(std::int64_t value) {
  // A due time moved onto another machine's clock may fall a little outside what people can write.
  return within(Time{Duration{value}}, Time{-longest_duration}, latest_time + longest_duration, "time");
}

std::string Inspector::verbatim(const std::string& text) {
  require(text.find('\0') == std::string::npos, "text");
  return text;
}

std::vector<std::string> Inspector::verbatim(const google::protobuf::RepeatedPtrField<std::string>& texts) {
  std::vector<std::string> checked;
  for (const std::string& text : texts) checked.push_back(verbatim(text));
  return checked;
}

std::string Inspector::word(const std::string& text, const char* field) {
  require(text.size() <= longest_word && printable(text) == text, field);
  return text;
}

std::string remark(std::string_view text) { return shortened(text, longest_remark); }

void put(const Labels& labels, ProtoLabels& out) {
  for (const auto& [name, value] : labels) {
    pb::Label& label = *out.Add();
    label.set_name(name);
    label.set_value(value);
  }
}

Labels get(const ProtoLabels& in, Inspector& check) {
  Labels labels;
  for (const pb::Label& label : in) labels[check.verbatim(label.name())] = check.verbatim(label.value());
  return labels;
}

}  // namespace wattle::platform
