// The host that a task comes to.

#include "agent/daemon/allow_list.hpp"
#include "agent/daemon/moves/moves.hpp"

namespace wattle::agent {

Result<ImageDetails> Moves::have_image(const TaskSpec& spec) {
  if (const auto admitted = admit(spec, config_.allow); !admitted) return fail(admitted.error());
  auto image = engine_.image(spec.image);
  if (!image && image.error().not_found())
    image = engine_.pull(spec.image).and_then([&] { return engine_.image(spec.image); });
  if (!image) return fail(image.error().error);
  return *image;
}

Result<> Moves::expect(const Arrival& arrival) {
  if (const auto image = have_image(*arrival.spec); !image) return fail(image.error());
  if (arrival.source) return fail("this agent takes no checkpoints");
  return {};
}

EngineResult<> Moves::remove(AttemptId attempt) {
  auto removed = tasks_.remove(attempt);
  if (removed) files_.discard_all([&](AttemptId id) { return id == attempt; });
  return removed;
}

}  // namespace wattle::agent
