#include "sim/ledger.hpp"

#include <algorithm>
#include <array>

namespace wattle::sim {
namespace {

constexpr std::int64_t most_moments = 512;

// Both in the order of HostState.
constexpr std::array energy_of{&EnergyUse::working, &EnergyUse::idle, &EnergyUse::switching,
                               &EnergyUse::asleep, &EnergyUse::off};
constexpr std::array hosts_of{&Moment::working, &Moment::idle, &Moment::switching, &Moment::asleep,
                              &Moment::off};

}  // namespace

Ledger::Ledger(const Fleet& fleet, Tariffs tariffs) : tariffs_(std::move(tariffs)) {
  for (std::size_t host = 0; host < fleet.hosts.size(); ++host)
    accounts_.push_back({.power = fleet.type_of(host).off});
  timeline_.moments.resize(most_moments);
}

void Ledger::set(std::size_t host, HostState state, Watts power, Time now) {
  Account& account = accounts_[host];
  if (account.state == state && account.power == power) return;
  charge(account, now);
  account.state = state;
  account.power = power;
}

void Ledger::switch_to(std::size_t host, const Transition& transition, HostState state, Watts power,
                       Time now) {
  set(host, HostState::switching, transition.power, now);
  set(host, state, power, now + transition.time);
}

void Ledger::charge(Account& account, Time until) {
  if (until <= account.since) return;
  const auto state = static_cast<std::size_t>(account.state);
  energy_.*energy_of.at(state) += account.power * (until - account.since);
  worth_ += tariffs_.worth_of(account.power, account.since, until);

  const Duration end = until.time_since_epoch();
  while (end > timeline_.step * most_moments) halve_timeline();
  Duration from = account.since.time_since_epoch();
  for (std::int64_t index = from / timeline_.step; from < end; ++index) {
    const Duration to = std::min(end, timeline_.step * (index + 1));
    Moment& moment = timeline_.moments[index];
    moment.power += account.power * to_seconds(to - from);
    moment.*hosts_of.at(state) += to_seconds(to - from);
    from = to;
  }
  account.since = until;
}

void Ledger::halve_timeline() {
  std::vector<Moment> coarse(most_moments);
  for (std::size_t index = 0; index < coarse.size(); ++index) {
    const Moment& fine = timeline_.moments[index];
    coarse[index / 2].power += fine.power;
    for (const auto hosts : hosts_of) coarse[index / 2].*hosts += fine.*hosts;
  }
  timeline_ = {.step = 2 * timeline_.step, .moments = std::move(coarse)};
}

void Ledger::close(Time end, RunResult& result) {
  Time last = end;
  for (Account& account : accounts_) {
    charge(account, end);
    last = std::max(last, account.since);
    result.resting_power += account.power;
  }
  result.span = end.time_since_epoch();
  result.energy = energy_;
  result.worth = worth_;

  // A picture needs every host in each of its steps, so it runs to the end of the last transition.
  for (Account& account : accounts_) charge(account, last);
  const Duration shown = last.time_since_epoch();
  const Duration step = timeline_.step;
  timeline_.moments.resize((result.span + step - 1us) / step);
  for (std::size_t index = 0; index < timeline_.moments.size(); ++index) {
    Moment& moment = timeline_.moments[index];
    const double seconds = to_seconds(std::min(step, shown - step * static_cast<std::int64_t>(index)));
    moment.power = moment.power * (1 / seconds);
    for (const auto hosts : hosts_of) moment.*hosts /= seconds;
  }
  result.timeline = std::move(timeline_);
}

}  // namespace wattle::sim
