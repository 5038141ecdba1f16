#include "agent/daemon/joiner.hpp"

#include "agent/daemon/detached.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;
using platform::JoinKind;

// Less than the loop's tick, so that no tick is skipped.
constexpr Duration look_period = 500ms;
constexpr Duration longest_pause = 5s;
// Nobody is there to give a token in a file again, and a coordinator's store may yet be restored.
constexpr Duration pause_after_refusal = 1min;

}  // namespace

void Joiner::look(Time now) {
  if (is_calling_ || now < next_look_) return;
  next_look_ = now + look_period;
  read_request();
  if (!errand_ || !errand_->is_from_command) read_token_file();
  has_looked_ = true;
  if (!errand_ || errand_->awaits_orders || now < errand_->next_try) return;
  if (errand_->request.token)
    join();
  else
    leave();
}

void Joiner::read_request() {
  const auto request = platform::read_join_request(parts_.state_folder);
  if (!request) return warn_once(request.error());
  const bool had_one = errand_ && errand_->is_from_command;
  if (!*request && had_one) errand_.reset();
  if (!*request || (had_one && errand_->request == **request)) return;
  errand_ = Errand{**request};
  token_in_file_.reset();
  warned_of_.clear();
}

// A host that is in a cluster reads it only at its start.
void Joiner::read_token_file() {
  const auto& file = parts_.config.token_file;
  const bool is_member = platform::has_identity(parts_.state_folder);
  if (!file || (is_member && has_looked_)) return;
  auto token = platform::read_token_file(*file);
  if (const auto pending = platform::pending_token(parts_.state_folder); !token && pending) token = *pending;
  std::error_code ignored;
  if (!token && (!is_member || std::filesystem::exists(*file, ignored))) warn_once(token.error());
  if (!token || std::exchange(token_in_file_, *token) == *token) return;
  if (platform::is_passed_over(parts_.state_folder, *token)) return;
  errand_ = Errand{.request = {.token = *token, .replace = true, .force = true}, .is_from_command = false};
}

Result<> Joiner::check_no_tasks() const {
  const std::size_t tasks = parts_.count_tasks();
  if (tasks == 0 || errand_->request.force) return {};
  return fail("this host cannot leave its cluster", fmt::format("it runs {} of the cluster's tasks", tasks),
              "run `wattle host drain` and wait, or cancel them; with --force they run on, and the cluster "
              "never learns how they end");
}

void Joiner::leave() {
  const auto left =
      check_no_tasks()
          .and_then([&] { return platform::pass_over(parts_.state_folder, parts_.config.token_file); })
          .and_then([&] { return platform::forget_identity(parts_.state_folder); });
  if (!left) return answer(State::refused, left.error());
  log::info("this host has left its cluster");
  parts_.on_new_identity();
  answer(State::done);
}

void Joiner::join() {
  const platform::JoinToken token = *errand_->request.token;
  const auto kind = platform::judge_join(parts_.state_folder, token, errand_->request.replace);
  if (!kind) return answer(State::refused, kind.error());
  if (*kind == JoinKind::again && !errand_->is_from_command) return errand_.reset();
  if (*kind == JoinKind::replace)
    if (const auto free = check_no_tasks(); !free) return answer(State::refused, free.error());

  const bool enrols = *kind != JoinKind::again;
  const auto keys =
      enrols ? platform::pending_keys(parts_.state_folder, token) : platform::own_keys(parts_.state_folder);
  if (!keys) return answer(State::trying, keys.error());
  const platform::Identity identity{*keys, token};
  platform::Identity caller = identity;
  if (parts_.config.coordinator) {
    caller.token.coordinator = *parts_.config.coordinator;
    caller.token.fallbacks.clear();
  }
  is_calling_ = true;
  // Detached, so that a stopping agent waits for no name server.
  run_detached(
      parts_.mailbox,
      [enrols, caller, hardware_id = parts_.hardware_id] {
        return enrols ? platform::enrol(caller, hardware_id) : platform::knock(caller);
      },
      [this, identity](const platform::Reception& reception) { on_reception(identity, reception); });
}

void Joiner::on_reception(platform::Identity identity, const platform::Reception& reception) {
  is_calling_ = false;
  const std::filesystem::path& folder = parts_.state_folder;
  if (!reception) {
    if (reception.error().is_final) platform::drop_pending(folder);
    return answer(reception.error().is_final ? State::refused : State::trying, reception.error().error);
  }
  // If only the address is new, the token that the host joined with is kept.
  if (const auto present = platform::read_identity(folder); present && present->keys == identity.keys)
    identity = *present;
  if (!parts_.config.coordinator) identity.token.coordinator = *reception;
  identity.token.fallbacks.clear();
  Result<> stored =
      errand_->is_from_command ? platform::pass_over(folder, parts_.config.token_file) : Result<>{};
  if (stored) stored = platform::store_as_enrolled(folder, identity);
  if (!stored) return answer(State::trying, stored.error());
  errand_->awaits_orders = true;
  parts_.on_new_identity();
}

void Joiner::on_orders() {
  if (errand_ && errand_->awaits_orders) answer(State::done);
}

void Joiner::on_trouble(const Error& trouble) {
  if (!errand_ || !errand_->awaits_orders) return;
  warned_of_ = describe(trouble);  // The link has told of it.
  answer(State::trying, trouble);
}

void Joiner::answer(State state, const Error& trouble) {
  if (state != State::done) warn_once(trouble);
  const std::uint64_t id = errand_->request.id;
  const bool is_from_command = errand_->is_from_command;
  if (state == State::trying)
    errand_->next_try = platform::now() + std::min<Duration>(errand_->tries++ * look_period, longest_pause);
  else if (state == State::refused && !is_from_command)
    errand_->next_try = platform::now() + pause_after_refusal;
  else
    errand_.reset();
  if (!is_from_command) return;

  const auto given = platform::read_join_answer(parts_.state_folder, id);
  if (given && given->state == state && describe(given->trouble) == describe(trouble)) return;
  // First, so that a command that follows the answer at once finds no request.
  if (state != State::trying) platform::remove_join_request(parts_.state_folder, id);
  if (const auto written = platform::write_join_answer(parts_.state_folder, {id, state, trouble}); !written)
    warn_once(written.error());
}

void Joiner::warn_once(const Error& trouble) {
  const std::string text = describe(trouble);
  if (std::exchange(warned_of_, text) != text) log::warning("{}", text);
}

}  // namespace wattle::agent
