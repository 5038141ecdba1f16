#pragma once

// The Docker API's documents, and where Podman's differ.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/host/engine/engine.hpp"

namespace wattle::agent::engine_json {

/// The prefix for paths, such as "/v1.41", from the reply to `GET /version`.
Result<std::string> version_prefix(std::string_view text);
/// The same from the `Api-Version` header alone, for an engine that takes every older version.
Result<std::string> version_prefix_up_to(const std::string& newest);

Result<std::vector<ListedContainer>> listing(std::string_view text);
Result<ContainerDetails> details(std::string_view text);
Result<ImageDetails> image(std::string_view text);
Result<std::vector<std::string>> image_names(std::string_view text);
Result<std::string> created_id(std::string_view text);
/// Nothing while it runs.
std::optional<int> exec_exit_code(std::string_view text);
Result<PodmanInfo> podman_info(std::string_view text);
Result<CheckpointState> checkpoint_state(std::string_view text);
/// The weight that guarantees a request.
std::int64_t cpu_shares(Cores request);
std::string create_body(const ContainerRequest& request);
/// The same for Podman's own API.
std::string podman_create_body(const ContainerRequest& request);
std::string exec_body(const ExecCommand& command);

/// The engine's words in the body of an error.
std::string error_message(std::string_view text);
/// The failure that one line of a pull's progress reports, if any.
std::optional<std::string> pull_failure(std::string_view line);
/// The name of the container that one event says has started, ended or gone.
std::optional<std::string> changed_container(std::string_view line);
bool changes_images(std::string_view line);

}  // namespace wattle::agent::engine_json
