#pragma once

// The columns of a table that anyone can write, as docs/inputs.md lists them.

#include <array>

#include "sim/inputs/table.hpp"

namespace wattle::sim::sheet {

enum Column {
  name,
  kind,
  cores,
  max_cores,
  count,
  memory,
  parallel,
  runtime,
  estimate,
  due_in,
  arrival,
  start,
  end,
  deadline,
  // The days of those four, where they stand apart from the times of day, and one day for the whole row.
  arrival_day,
  start_day,
  end_day,
  deadline_day,
  day
};
inline constexpr auto columns = std::to_array<std::string_view>(
    {"name jobname job jobid id", "kind",
     "cores cpus cpu vcpus cpucores numcores numcpus ncpus processors procs", "maxcores maxcpus",
     "count copies instances tasks", "memory mem ram", "parallel", "runtime duration elapsed",
     "estimate estimatedruntime timelimit", "duein",
     "arrival arrivaltime submit submitted submittime submittedtime submittedat submission submissiontime "
     "queued created createdtime createdat time timestamp",
     "start starttime started startedat", "end endtime ended endedat finish finishtime finished finishedat",
     "deadline deadlinetime due duetime",
     "arrivaldate submitdate submitteddate datesubmitted submissiondate createddate datecreated",
     "startdate datestarted", "enddate finishdate dateended datefinished", "deadlinedate duedate", "date"});

}  // namespace wattle::sim::sheet
