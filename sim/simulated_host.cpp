#include "sim/simulated_host.hpp"

#include <utility>

namespace wattle::sim {

SimulatedHost::SimulatedHost(std::size_t id, const HostType& type, agent::AgentSetup setup, Site& site)
    : id_(id), type_(&type), site_(&site), machine_(type.capacity, type.power), setup_(std::move(setup)) {}

Result<std::vector<HostReport>> SimulatedHost::run_until(Time now) {
  if (up_at_ <= now) {
    up_at_ = never;
    machine_.run_until(now);
    ++setup_.boot;
    auto booted = SimulatedAgent::boot(machine_, *this, setup_, type_->gpus_in_outside_use);
    if (!booted) return fail(booted.error());
    agent_.emplace(std::move(*booted));
  }
  return agent_ ? agent_->run_until(now) : std::vector<HostReport>{};
}

void SimulatedHost::deliver(const HostOrders& orders, Time now) {
  if (!agent_) return;
  machine_.run_until(now);
  agent_->deliver(orders);
}

void SimulatedHost::switch_on(Time now) {
  if (is_on(now)) return;
  const Transition& waking = asleep_ ? type_->resume : type_->boot;
  up_at_ = now + waking.time;
  site_->ledger.switch_to(id_, waking, HostState::idle, machine_.power(), now);
  site_->schedule.host_row(now, id_, "on");
  site_->last_switch = now;
  ++site_->power_ons;
}

void SimulatedHost::switch_off(bool to_sleep, Time now) {
  agent_.reset();
  asleep_ = to_sleep;
  const Transition& stopping = to_sleep ? type_->suspend : type_->shutdown;
  down_at_ = now + stopping.time;
  site_->ledger.switch_to(id_, stopping, to_sleep ? HostState::asleep : HostState::off,
                          to_sleep ? type_->asleep : type_->off, now);
  site_->schedule.host_row(now, id_, to_sleep ? "sleep" : "off");
  site_->last_switch = now;
  ++site_->power_offs;
}

void SimulatedHost::close_instant(Time now) {
  if (!agent_) return;
  site_->resizes += agent_->take_resizes();
  if (const auto shut_down = agent_->shut_down()) return switch_off(shut_down->sleep, now);
  site_->ledger.set(id_, machine_.empty() ? HostState::idle : HostState::working, machine_.power(), now);
  site_->jobs.write_grants(id_, machine_);
}

}  // namespace wattle::sim
