wattle_library(report
  SOURCES axis.cpp charts.cpp html.cpp numbers.cpp savings_page.cpp savings_summary.cpp
          savings_timelines.cpp series.cpp style.cpp table.cpp
  PUBLIC wattle_core)
