#include <cmath>

#include "core/text.hpp"
#include "report/charts.hpp"
#include "report/savings_page.hpp"
#include "report/savings_summary.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace report;

constexpr Joules kwh(double count) { return {count * 3.6e6}; }

std::string with_plain_spaces(std::string text) {
  for (std::size_t at = 0; (at = text.find(unit_space, at)) != std::string::npos;) {
    text[at] = ' ';
    text.erase(at + 1, unit_space.size() - 1);
  }
  return text;
}

std::string labels(const Axis& axis) {
  std::string text;
  for (const Tick& tick : axis.ticks) text.append(text.empty() ? "" : "|").append(tick.label);
  return with_plain_spaces(text);
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; at += part.size()) ++count;
  return count;
}

/// Two hosts for two hours. wattle has both off in the second.
SavingsPage two_policies() {
  const FleetStep busy{.power{600}, .working = 2};
  return {.input = "jobs.swf",
          .policies = {{.name = "always on",
                        .energy = {kwh(1)},
                        .cost = Figure<double>{0.25},
                        .span = 2h,
                        .step = 1h,
                        .steps = {busy, {.power{400}, .idle = 2}}},
                       {.name = "wattle",
                        .energy = {kwh(0.6)},
                        .cost = Figure<double>{0.15},
                        .span = 2h,
                        .step = 1h,
                        .steps = {busy, {.off = 2}}}},
          .subject = 1,
          .savings = {{.baseline = 0, .energy = {kwh(0.4)}}},
          .currency = "$"};
}

std::string opening(const SavingsPage& page) {
  const Summary summary = summarise(page);
  std::string text = summary.sentence();
  for (const std::string& detail : summary.details) text.append(" ").append(detail);
  return with_plain_spaces(text);
}

}  // namespace

TEST_CASE("figures are rounded for the eye, but never to none or all") {
  CHECK(grouped(1234567.89, 1) == "1,234,567.9");
  CHECK(grouped(-999.6) == "−1,000");
  CHECK(grouped(-0.04, 1) == "0.0");
  CHECK(percent(0) == "0%");
  CHECK(percent(0.0001) == "<0.1%");
  CHECK(percent(0.043) == "4.3%");
  CHECK(percent(0.434) == "43%");
  CHECK(percent(0.997) == "99.7%");
  CHECK(percent(0.9999) == ">99.9%");
  CHECK(percent(1) == "100%");
  CHECK(money(1250.4, "€", 0) == "€1,250");
  CHECK(money(-0.001, "€", 2) == "€0.00");
  CHECK(with_plain_spaces(money(-2.5, "CHF", 2)) == "−CHF 2.50");
  CHECK(with_plain_spaces(figure(kwh(0.25))) == "250 Wh");
  CHECK(with_plain_spaces(figure(kwh(4321))) == "4,321 kWh");
  CHECK(with_plain_spaces(figure(kwh(432100))) == "432 MWh");
  CHECK(with_plain_spaces(figure(Duration{150s})) == "2.5 min");
}

TEST_CASE("ticks are round, and carry their unit") {
  CHECK(labels(time_axis(40s)) == "0|5 s|10 s|15 s|20 s|25 s|30 s|35 s|40 s");
  CHECK(labels(time_axis(1h)) == "0|10 min|20 min|30 min|40 min|50 min|60 min");
  CHECK(labels(time_axis(25h)) == "0|4 h|8 h|12 h|16 h|20 h|24 h");
  CHECK(labels(time_axis(std::chrono::days(29))) == "0|7 d|14 d|21 d|28 d");
  CHECK(labels(time_axis(std::chrono::days(700))) == "0|100 d|200 d|300 d|400 d|500 d|600 d|700 d");
  CHECK(labels(time_axis(0s)) == "0|1 s");

  const auto power = [](double watts) { return labels(value_axis(0, watts, Scale::of(Watts{watts}))); };
  CHECK(power(400) == "0|100 W|200 W|300 W|400 W");
  CHECK(power(1.3e6) == "0|0.5 MW|1.0 MW|1.5 MW");
  CHECK(power(0) == "0|1 W");
  CHECK(labels(value_axis(-3, 17, {})) == "−5|0|5|10|15|20");

  CHECK(labels(count_axis(1)) == "0|1");
  CHECK(labels(count_axis(499.9999)) == "0|100|200|300|400|500");
  CHECK(labels(count_axis(64)) == "0|20|40|64");
}

TEST_CASE("series of different steps and spans share one time axis") {
  const std::string svg = line_chart({.time = time_axis(100s),
                                      .value = value_axis(0, 4, {}),
                                      .series = {{.step = 40s, .span = 100s, .values = {4, 2, 1}},
                                                 {.step = 25s, .span = 50s, .values = {3, 3}},
                                                 {.step = 25s, .span = 25s, .values = {2}, .rest = 1}}});
  CHECK(contains(svg, "d='M0,0 1600,0 1600,2000 3200,2000 3200,3000 4000,3000'"));
  CHECK(contains(svg, "d='M0,1000 2000,1000'"));
  CHECK(contains(svg, "d='M0,2000 1000,2000 1000,3000 4000,3000'"));
}

TEST_CASE("a thicket is averaged over a round step, which keeps its area") {
  const Series uneven{.step = 40s, .span = 100s, .values = {4, 2, 1}};
  CHECK(uneven.in_steps_of(50s).values == std::vector{3.6, 1.6});
  CHECK_FALSE(legible_step({&uneven, 1}));

  Series flicker{.step = 20min, .span = 100h};
  for (int hour = 0; hour < 100; ++hour) flicker.values.insert(flicker.values.end(), {9, 0, 0});
  CHECK((legible_step({&flicker, 1}) == 1h));
  CHECK(flicker.in_steps_of(1h).values == std::vector(100, 3.0));
}

TEST_CASE("a band of a stack lies on the one below, and an empty one is left out") {
  const auto band = [](Ink ink, double value) {
    return Series{.ink = ink, .step = 1s, .span = 1s, .values = {value}};
  };
  const std::string svg = stacked_chart(
      {time_axis(1s), count_axis(4), {band(Ink::green, 1), band(Ink::sky, 0), band(Ink::amber, 2)}}, "");
  CHECK(contains(svg, "green' d='M0,3000 4000,3000 4000,4000 0,4000Z'"));
  CHECK(contains(svg, "amber' d='M0,1000 4000,1000 4000,3000 0,3000Z'"));
  CHECK_FALSE(contains(svg, "sky"));
}

TEST_CASE("a negative bar grows to the left of zero, and the axis holds every whisker") {
  const std::vector<Bar> bars{{.value = 12, .margin = 4}, {.value = -4}};
  const std::string svg = bar_chart(bars, {});  // From -4 to 16.
  CHECK(contains(svg, "x='20.00%' y='20%' width='60.00%'"));
  CHECK(contains(svg, "x='0.00%' y='20%' width='20.00%'"));
  CHECK(contains(svg, "<line x1='60.00%' x2='100.00%'"));
  CHECK(occurrences(svg, "whisker") == 1);
}

TEST_CASE("the opening names its baseline, and claims no more than the figures show") {
  SavingsPage page = two_policies();
  PolicyOutcome& baseline = page.policies[0];
  PolicyOutcome& subject = page.policies[1];
  const std::string saves = "wattle uses 40% less energy than “always on”. That saves 0.40 kWh, or $0.10.";
  std::string expected = saves;

  SUBCASE("a saving") {}
  SUBCASE("a loss") {
    page.subject = 0;
    page.savings = {{.baseline = 1, .energy = {kwh(-0.4), kwh(0.05)}}};
    expected = "“always on” uses 67% more energy than “wattle”. That is an extra 0.40 ± 0.05 kWh, or $0.10.";
  }
  SUBCASE("no difference") {
    page.savings[0].energy = {};
    expected = "wattle uses about as much energy as “always on”. There is no saving.";
  }
  SUBCASE("a difference within the noise") {
    page.savings[0].energy.margin = kwh(0.5);
    expected =
        "wattle uses about as much energy as “always on”. The difference, 0.40 ± 0.50 kWh, is within what "
        "the "
        "seeds vary by.";
  }
  SUBCASE("no baseline") {
    page.savings.clear();
    expected = "wattle uses 600 Wh on this workload. There is no baseline, so this page claims no saving.";
  }
  SUBCASE("work was rejected") {
    subject.rejected_share.mean = 0.25;
    expected =
        "wattle uses 40% less energy than “always on”, but rejects 25% of tasks. That saves 0.40 kWh, or "
        "$0.10. "
        "Rejected tasks use no energy, and “always on” rejects none, so the two did not do the same work.";
  }
  SUBCASE("both rejected the same") {
    subject.rejected_share.mean = baseline.rejected_share.mean = 0.02;
    expected += " Both reject 2.0% of tasks, which use no energy.";
  }
  SUBCASE("work was late") {
    subject.late_share.mean = 0.031;
    expected += " More tasks end late: 3.1% against 0%.";
  }
  SUBCASE("a second baseline") {
    page.policies.push_back({.name = "timer", .energy = {kwh(0.8)}});
    page.savings.push_back({.baseline = 2, .energy = {kwh(0.2)}});
    expected += " Against “timer” it uses 25% less.";
  }
  CHECK(opening(page) == expected);
}

TEST_CASE("the page has its parts in order, with words for each chart") {
  SavingsPage page = two_policies();
  page.split = {{"power-off", {kwh(0.5)}}, {"scaling", {kwh(-0.1)}}};
  page.assumptions = {"There are 2 hosts (--hosts)."};
  page.skipped = {{"no run time", 1200, 7}};
  const std::string html = with_plain_spaces(to_html(page));
  std::size_t at = 0;
  for (const std::string_view part :
       {"40% less energy</em>", "Power over time", "“wattle”: 300 W on average, 600 W at most.",
        "Hosts by state", "1.0 working, 0.0 idle, 0.0 switching, 0.0 asleep, 1.0 off.", "The comparison",
        "A part below zero", "−0.10 kWh", "<td data-title='Cost'>$0.15<", "is modelled",
        "There are 2 hosts (<code>--hosts</code>).", "1,200 rows: no run time (first on line 7)"}) {
    at = html.find(part, at);
    REQUIRE_MESSAGE(at != std::string::npos, part);
  }
  for (const std::string_view outside : {"<script", "src=", "href=", "url(", "@import"})
    CHECK_FALSE_MESSAGE(contains(html, outside), outside);
}

TEST_CASE("a policy that is done sooner rests to the end of the charts, or the page says that it stops") {
  SavingsPage page = two_policies();
  PolicyOutcome& subject = page.policies[1];
  subject.span = 1h;
  subject.steps.pop_back();
  CHECK(contains(to_html(page), "Each line ends where its run does."));
  subject.rest = FleetStep{.off = 2};
  const std::string html = to_html(page);
  CHECK_FALSE(contains(html, "Each line ends"));
  CHECK(contains(html, "pale' d='M0,0 4000,0 4000,4000 2000,4000 2000,0 0,0Z'"));
}

TEST_CASE("a user's text stays text, wherever it goes") {
  const auto page_with = [](const std::string& text) {
    SavingsPage page = two_policies();
    page.input = page.currency = page.made_by = page.split_method = text;
    page.facts = page.warnings = page.assumptions = {text};
    page.split = {{text}};
    page.skipped = {{text, 1}};
    for (PolicyOutcome& policy : page.policies) policy.name = policy.detail = text;
    return to_html(page);
  };
  const std::string plain = page_with("x");
  const std::string hostile = page_with("<b>'\"&{}\x1b\xff");
  for (const std::string_view mark : {"<", ">", "'", "\"", "\x1b", "\xff"})
    CHECK_MESSAGE(occurrences(hostile, mark) == occurrences(plain, mark), printable(mark));
  CHECK(contains(hostile, "&lt;b&gt;&#39;&quot;&amp;{}\\x1b"));
}

TEST_CASE("a run in which nothing happened still makes a page") {
  SavingsPage page{
      .policies = {{.name = "a"}, {.name = "b", .steps = {{}}}}, .savings = {{1}}, .split = {{"scaling"}}};
  const std::string html = to_html(page);
  CHECK(contains(html, "about as much energy"));
  for (const std::string_view wrong : {"nan%", "n/a", "inf%"}) CHECK_FALSE(contains(html, wrong));
}

TEST_CASE("of many policies the subject is drawn, and the table has all") {
  SavingsPage page = two_policies();
  page.policies.insert(page.policies.begin(), 18, page.policies.front());
  page.subject = 19;
  const std::string html = to_html(page);
  CHECK(contains(html, "7 of the 20 policies are drawn."));
  CHECK(contains(html, "<figcaption>wattle</figcaption>"));
  CHECK(occurrences(html, "<th scope='row'>") == 20);
}

}  // namespace wattle::test
