#pragma once

#include "platform/sql/database.hpp"

namespace wattle::coordinator {

const platform::Schema& store_schema();

}  // namespace wattle::coordinator
