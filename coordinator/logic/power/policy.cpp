#include "coordinator/logic/power/policy.hpp"

#include "coordinator/logic/named.hpp"
#include "coordinator/logic/power/break_even.hpp"
#include "coordinator/logic/power/off.hpp"
#include "coordinator/logic/power/off_after.hpp"
#include "coordinator/logic/power/sleep.hpp"
#include "coordinator/logic/power/stay_on.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::array policies{named<IdlePolicy, BreakEven>("break-even"), named<IdlePolicy, OffAtOnce>("off"),
                              named<IdlePolicy, OffAfter>("off-after"), named<IdlePolicy, Sleep>("sleep"),
                              named<IdlePolicy, StayOn>("stay-on")};

}  // namespace

std::vector<std::string_view> idle_policy_names() { return names_of(policies); }

std::unique_ptr<IdlePolicy> make_idle_policy(std::string_view name) { return make_named(policies, name); }

}  // namespace wattle::coordinator
