#pragma once

#include <map>
#include <set>

#include "coordinator/logic/records.hpp"

namespace wattle::coordinator {

struct Holding {
  Resources resources;
  std::int64_t tasks = 0;

  friend Holding operator+(const Holding& a, const Holding& b) {
    return {a.resources + b.resources, a.tasks + b.tasks};
  }
  friend Holding operator-(const Holding& a, const Holding& b) {
    return {a.resources - b.resources, a.tasks - b.tasks};
  }
};

struct Account {
  AccountRecord record;
  Holding held;
};

/// What each user and group holds now, and what each user has held of late.
class Accounts {
 public:
  /// What a share is measured against.
  struct Measure {
    Resources whole;
    Duration half_life{};
    Time now;
  };

  explicit Accounts(const std::vector<AccountRecord>& stored);

  /// `change` is negative for what is given back. With a time before the last, only the holding changes.
  void book(const Owner& owner, const Holding& change, const Measure& measure);
  void book_gpu_energy(const Owner& owner, Joules energy);

  [[nodiscard]] Holding of_user(std::uint32_t uid) const;
  [[nodiscard]] Holding of_group(std::uint32_t gid) const;
  [[nodiscard]] const std::map<std::uint32_t, Account>& all() const { return accounts_; }

  /// From 0 to 1.
  [[nodiscard]] static double recent_share(const Account& account, const Measure& measure);
  /// The user with the lowest goes first. The present counts as much as all the past, so one who holds the
  /// whole cluster never stands before one who holds nothing.
  [[nodiscard]] double standing(std::uint32_t uid, const Measure& measure) const;

  std::vector<AccountRecord> take_changed();

 private:
  Account& account_of(const Owner& owner);

  std::map<std::uint32_t, Account> accounts_;
  std::map<std::uint32_t, Holding> groups_;
  std::set<std::uint32_t> changed_;
};

}  // namespace wattle::coordinator
