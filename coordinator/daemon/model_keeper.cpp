#include "coordinator/daemon/model_keeper.hpp"

#include <fmt/core.h>

#include "coordinator/logic/coordinator.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/log.hpp"

namespace wattle::coordinator {
namespace {

namespace fs = std::filesystem;
namespace log = platform::log;

constexpr Duration answer_time = 20s;
constexpr Duration save_period = 5min;
constexpr int slots_before_retry = 10;

Result<std::string> read_model(const fs::path& file) {
  return platform::read_file(file, Bytes{models::most_model_bytes});
}

}  // namespace

Result<models::Library> read_models(const platform::CoordinatorConfig& config) {
  models::Library models;
  for (const auto& [name, file] : config.models) {
    const auto bytes = read_model(file);
    if (!bytes) return fail("models." + name, describe(bytes.error()));
    if (const auto loaded = models.load(name, *bytes); !loaded)
      return fail(fmt::format("models.{}: cannot use {}", name, printable(file.native())),
                  describe(loaded.error()));
  }
  return models;
}

ModelKeeper::ModelKeeper(fs::path state_folder, Coordinator& logic, platform::Mailbox& mailbox)
    : state_folder_(std::move(state_folder)), logic_(logic), learner_(1), worker_(1, mailbox) {}

void ModelKeeper::use(models::Library models) {
  const Weights learned = learned_file_.empty() ? nullptr : logic_.cluster().models.odts();
  logic_.set_models(std::move(models));
  if (!learned) return advance(platform::now());
  const fs::path before = learned_file_;
  take_up_what_was_learned();
  if (learned_file_ == before) return logic_.on_learned(learned);
  worker_.run([this] { learner_.stop(); });
}

void ModelKeeper::take_up_what_was_learned() {
  const models::Odts& given = *logic_.cluster().models.odts();
  learned_file_ =
      state_folder_ / fmt::format("odts-{:016x}.safetensors", fingerprint(given.assignment.tensors()) ^
                                                                  fingerprint(given.migration.tensors()));
  if (std::error_code absent; !fs::exists(learned_file_, absent)) return;
  const auto learned =
      read_model(learned_file_).and_then([](const std::string& bytes) { return models::Odts::load(bytes); });
  if (learned) {
    log::info("odts goes on from {}", learned_file_.string());
    return logic_.on_learned(*learned);
  }
  log::error("odts learns afresh, since it cannot use {}: {}: {}", learned_file_.string(),
             learned.error().what, learned.error().cause);
}

void ModelKeeper::advance(Time now) {
  const Cluster& cluster = logic_.cluster();
  if (cluster.settings.uses_odts() && learned_file_.empty()) take_up_what_was_learned();
  if (!cluster.settings.learns_online()) {
    trouble_.reset();
    if (std::exchange(started_, false)) worker_.run([this] { learner_.stop(); });
  } else if (now >= next_lesson_ && (cluster.lessons.size() > 0 || !started_ || trouble_)) {
    teach(now);
  }
}

void ModelKeeper::teach(Time now) {
  started_ = true;
  next_lesson_ = never;
  models::OdtsLessons lessons = logic_.take_lessons();
  const bool saves = lessons.size() > 0 && now >= next_save_;
  if (saves) next_save_ = now + save_period;
  auto work = [this, saves, lessons = std::move(lessons), weights = logic_.cluster().models.odts(),
               file = learned_file_]() -> Result<Weights> {
    const auto bytes = learner_.teach(
        write_lessons(lessons), [&] { return weights->save(); }, answer_time);
    auto learned = bytes.and_then([](const std::string& answer) { return models::Odts::load(answer); });
    if (!learned) learner_.stop();
    if (!learned || !saves) return learned;
    if (const auto written = platform::write_private_file(file, *bytes); !written)
      log::warning("what odts has learned is not kept: {}", describe(written.error()));
    return learned;
  };
  worker_.run(std::move(work),
              [this, file = learned_file_](const Result<Weights>& learned) { on_taught(learned, file); });
}

void ModelKeeper::on_taught(const Result<Weights>& learned, const fs::path& file) {
  const Duration slot = logic_.cluster().settings.slot;
  next_lesson_ = platform::now() + (learned ? slot : slots_before_retry * slot);
  if (learned) {
    if (std::exchange(trouble_, std::nullopt)) log::info("odts learns again");
    // A reload may have brought other weights meanwhile.
    if (file == learned_file_) logic_.on_learned(*learned);
    return;
  }
  const Error& error = learned.error();
  if (!std::exchange(trouble_,
                     Error{"odts decides without its learner", describe(Error{error.what, error.cause, ""}),
                           error.cure.empty() ? "it is started again in ten slots" : error.cure}))
    log::warning("{}", describe(*trouble_));
}

}  // namespace wattle::coordinator
