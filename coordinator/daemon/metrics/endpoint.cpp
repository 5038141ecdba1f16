#include "coordinator/daemon/metrics/endpoint.hpp"

#include <condition_variable>
#include <mutex>

#include "coordinator/daemon/metrics/page.hpp"
#include "coordinator/daemon/open_store.hpp"
#include "coordinator/daemon/services.hpp"
#include "platform/clock.hpp"
#include "platform/http.hpp"
#include "platform/metrics/page.hpp"

namespace wattle::coordinator {
namespace {

// Half of Prometheus's own timeout, so that it hears why there are no figures.
constexpr Duration patience = 5s;

/// Has the loop take a survey, a slice at each turn. Its letters keep it alive.
class Surveyor : public std::enable_shared_from_this<Surveyor> {
 public:
  explicit Surveyor(Services& services) : services_(services) {}

  /// For one thread at a time. Nothing if the loop does not answer.
  std::optional<ClusterFigures> ask() {
    std::unique_lock lock(mutex_);
    answer_.reset();
    // Scrapes of a loop that hangs share one letter.
    if (!std::exchange(asked_, true)) post_step();
    answered_.wait_for(lock, patience, [&] { return answer_ || closed_; });
    return std::exchange(answer_, std::nullopt);
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    answered_.notify_all();
  }

 private:
  void post_step() {
    services_.mailbox.post([self = shared_from_this()] { self->step(); });
  }

  void step() {
    const Time now = platform::now();
    if (!walk_.step(services_.logic, now)) return post_step();
    ClusterFigures survey = std::exchange(walk_, {}).result();
    survey.store_up = !services_.store_trouble;
    survey.store_wait = probe_store(now);

    const std::lock_guard lock(mutex_);
    answer_ = std::move(survey);
    asked_ = false;
    answered_.notify_all();
  }

  // A disk that hangs gives no error, so each scrape waits in line as an acknowledgement would.
  Duration probe_store(Time now) {
    if (probe_sent_) return now - *probe_sent_;
    probe_sent_ = now;
    services_.once_stored.emplace_back([self = shared_from_this()] { self->probe_sent_.reset(); });
    return {};
  }

  // The loop's own.
  Services& services_;
  SurveyWalk walk_;
  std::optional<Time> probe_sent_;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::optional<ClusterFigures> answer_;
  bool asked_ = false;
  bool closed_ = false;
};

}  // namespace

struct MetricsEndpoint::Impl {
  Impl(Services& services, StoreWatch store_watch)
      : surveyor(std::make_shared<Surveyor>(services)),
        store(std::move(store_watch)),
        counters(survey_of(services.logic, platform::now())) {}

  std::string render() {
    const std::lock_guard lock(one_scrape);
    std::optional<ClusterFigures> survey = surveyor->ask();
    if (survey) counters.rebase(*survey);
    return metrics_page(survey, store.read());
  }

  std::shared_ptr<Surveyor> surveyor;
  std::mutex one_scrape;
  StoreWatch store;
  SinceStart counters;
  std::optional<platform::PageServer> server;  ///< Last, so that its threads end first.
};

MetricsEndpoint::MetricsEndpoint(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
MetricsEndpoint::MetricsEndpoint(MetricsEndpoint&& other) noexcept = default;

MetricsEndpoint::~MetricsEndpoint() {
  if (impl_) impl_->surveyor->close();
}

Result<MetricsEndpoint> serve_metrics(const platform::CoordinatorConfig& config, Services& services) {
  if (!config.metrics) return MetricsEndpoint(nullptr);
  auto store = open_reader(config).and_then([&](platform::Database database) {
    return StoreWatch::open(std::move(database), is_shared(config) ? "" : sqlite_file(config));
  });
  if (!store) return fail(store.error());
  auto impl = std::make_unique<MetricsEndpoint::Impl>(services, std::move(*store));
  auto server = platform::PageServer::listen(
      *config.metrics,
      {"/metrics", platform::metrics_content_type, [self = impl.get()] { return self->render(); }});
  if (!server) return fail(server.error());
  impl->server.emplace(std::move(*server));
  return MetricsEndpoint(std::move(impl));
}

}  // namespace wattle::coordinator
