#pragma once

// A format that is a table is one `TableFormat`, listed in recognise.cpp.

#include "sim/inputs/table.hpp"

namespace wattle::sim {

extern const TableFormat swf_format;
extern const TableFormat sacct_format;
extern const TableFormat alibaba2017_format;
extern const TableFormat alibaba2018_format;
extern const TableFormat google_format;
extern const TableFormat bitbrains_format;
extern const TableFormat planetlab_format;
extern const TableFormat spreadsheet_format;

// These two give a log nothing but its fleet.
extern const TableFormat alibaba_machines_format;
extern const TableFormat google_machines_format;

inline constexpr std::string_view sacct_command =
    "sacct --allusers --allocations --parsable2 --starttime now-30days "
    "--format JobID,Submit,Start,End,State,NCPUS,NNodes,ReqMem,AllocTRES,Timelimit";

inline constexpr std::string_view job_file_format = "wattle job file";
Result<> read_job_text(Stream& text, std::string_view file, Log& log);
Result<> read_history(Stream& text, Log& log);

/// No time in a log is further from its clock's zero.
inline constexpr double most_log_seconds = 1e10;
inline constexpr double most_run_seconds = 1e9;

}  // namespace wattle::sim
