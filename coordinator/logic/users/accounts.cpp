#include "coordinator/logic/users/accounts.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wattle::coordinator {
namespace {

// Of the resource that it holds the most of, so that one GPU of two is half the cluster.
double share_of(const Resources& held, const Resources& whole) {
  const auto part = [](auto some, auto all) {
    return all > 0 ? static_cast<double>(some) / static_cast<double>(all) : 0;
  };
  return std::min(1.0, std::max({part(held.cores.value, whole.cores.value),
                                 part(held.memory.value, whole.memory.value), part(held.gpus, whole.gpus)}));
}

}  // namespace

Accounts::Accounts(const std::vector<AccountRecord>& stored) {
  for (const AccountRecord& record : stored) accounts_[record.uid].record = record;
}

Account& Accounts::account_of(const Owner& owner) {
  Account& account = accounts_[owner.uid];
  account.record.uid = owner.uid;
  account.record.name = owner.name;
  changed_.insert(owner.uid);
  return account;
}

void Accounts::book(const Owner& owner, const Holding& change, const Measure& measure) {
  Account& account = account_of(owner);
  account.record.recent_share = recent_share(account, measure);
  account.record.at = std::max(account.record.at, measure.now);
  account.held = account.held + change;
  for (const std::uint32_t gid : owner.groups) groups_[gid] = groups_[gid] + change;
}

void Accounts::book_gpu_energy(const Owner& owner, Joules energy) {
  account_of(owner).record.gpu_energy += energy;
}

Holding Accounts::of_user(std::uint32_t uid) const {
  const auto found = accounts_.find(uid);
  return found == accounts_.end() ? Holding{} : found->second.held;
}

Holding Accounts::of_group(std::uint32_t gid) const {
  const auto found = groups_.find(gid);
  return found == groups_.end() ? Holding{} : found->second;
}

double Accounts::recent_share(const Account& account, const Measure& measure) {
  const AccountRecord& record = account.record;
  if (measure.now <= record.at) return record.recent_share;
  const double kept = std::exp2(-to_seconds(measure.now - record.at) / to_seconds(measure.half_life));
  return std::lerp(share_of(account.held.resources, measure.whole), record.recent_share, kept);
}

double Accounts::standing(std::uint32_t uid, const Measure& measure) const {
  const auto found = accounts_.find(uid);
  if (found == accounts_.end()) return 0;
  return share_of(found->second.held.resources, measure.whole) + recent_share(found->second, measure);
}

std::vector<AccountRecord> Accounts::take_changed() {
  std::vector<AccountRecord> records;
  for (const std::uint32_t uid : std::exchange(changed_, {})) records.push_back(accounts_.at(uid).record);
  return records;
}

}  // namespace wattle::coordinator
