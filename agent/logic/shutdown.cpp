// The host's last word before it is switched off.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/logic/agent.hpp"

namespace wattle::agent {

void Agent::consider_shutdown(const std::optional<ShutdownRequest>& request, Time now) {
  if (!request) {
    request_.reset();
    answer_.reset();
    shut_down_after_report_ = false;
    return;
  }
  // A panic brings the expiry forward.
  if (request_ && request_->id == request->id)
    request_->expires = std::min(request_->expires, request->expires);
  if (request->id <= last_request_) return;
  last_request_ = request->id;
  request_ = request;
  answer_.reset();
  shut_down_after_report_ = false;
  if (auto objections = own_objections(*request, now); !objections.empty())
    return answer_shutdown(std::move(objections));
  effects_.emplace_back(CheckShutdown{request->id, request->sleep, request->wake_mac});
}

void Agent::consider_rehearsal(const std::optional<ShutdownRequest>& request) {
  if (std::exchange(rehearsal_, request) == request) return;
  rehearsal_answer_.reset();
  if (request) effects_.emplace_back(CheckShutdown{request->id, request->sleep, request->wake_mac});
}

void Agent::on_shutdown_checked(std::uint64_t request, std::vector<std::string> objections, Time now) {
  if (rehearsal_ && rehearsal_->id == request) {
    rehearsal_answer_ = ShutdownAnswer{.request = request, .objections = std::move(objections)};
    report_due_ = at_once;
    return;
  }
  if (!request_ || request_->id != request || answer_) return;
  for (std::string& objection : own_objections(*request_, now)) objections.push_back(std::move(objection));
  answer_shutdown(std::move(objections));
}

void Agent::on_shutdown_failed(const Error& error) {
  if (request_) answer_shutdown({describe(error)});
}

std::vector<std::string> Agent::own_objections(const ShutdownRequest& request, Time now) const {
  std::vector<std::string> objections;
  if (!request.sleep && !setup_.facts.can_shut_down)
    objections.emplace_back("its agent's configuration names no way to shut down");
  if (request.sleep && !setup_.facts.can_sleep) objections.emplace_back("its agent cannot suspend it");
  if (!attempts_.empty())
    objections.push_back(fmt::format("it still holds {} of wattle's tasks", attempts_.size()));
  if (now >= request.expires) objections.emplace_back("the request to shut down expired first");
  return objections;
}

void Agent::answer_shutdown(std::vector<std::string> objections) {
  shut_down_after_report_ = objections.empty();
  answer_ = ShutdownAnswer{.request = request_->id, .objections = std::move(objections)};
  if (!shut_down_after_report_) request_.reset();
  report_due_ = at_once;
}

}  // namespace wattle::agent
