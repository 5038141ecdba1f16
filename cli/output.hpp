#pragma once

// The coordinator's JSON as people read it.

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "cli/options.hpp"

namespace wattle::cli {

using Json = nlohmann::ordered_json;

/// Prints the answer as JSON if that was asked for, or else as `render` spells it. Passes a failure on.
Status show(const Globals& globals, const Fallible<Json>& answer,
            const std::function<std::string(const Json&)>& render);
void print_json(const Json& json);
/// For streams: one object on each line.
void print_json_line(const Json& json);
void print_json_error(const Error& error);
/// After a write has failed it prints nothing, so that the output has no hole.
void print_now(std::string_view text);
/// That write's errno, or 0. A command that would print for ever stops on it; none need report it.
int output_error();

// Each gives "-" for null.
std::string cell(const Json& value);
std::string local_time(const Json& time);
std::string span_of(const Json& seconds);
std::string size_of(const Json& bytes);
/// "4.2 kJ (model)", from the `energy_…` fields of a job or a task.
std::string energy_of(const Json& holder);
std::string event_line(const Json& event);

}  // namespace wattle::cli
