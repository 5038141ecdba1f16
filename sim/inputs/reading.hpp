#pragma once

// The platform's readers of streams and fields, under the short names that every format uses.

#include "platform/reading/fields.hpp"
#include "platform/reading/stream.hpp"

namespace wattle::sim {

using platform::append_line;
using platform::as_utf8;
using platform::file_bytes;
using platform::named;
using platform::refuse;
using platform::Sha256;
using platform::Stream;
using platform::unzipped;

using platform::date_order_of;
using platform::DateOrder;
using platform::Doubt;
using platform::read_clock;
using platform::read_date;
using platform::read_number;
using platform::read_time_of_day;
using platform::Reading;
using platform::split_fields;
using platform::stripped;

}  // namespace wattle::sim
