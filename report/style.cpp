#include "report/html.hpp"

namespace wattle::report {

// Neighbouring inks differ in lightness as well as in hue, so charts read in grey and to colour-blind eyes.
std::string_view style_sheet() {
  return R"css(
:root {
  color-scheme: light dark;
  --paper: #fdfcf9; --text: #1a2321; --quiet: #5a6562; --rule: #dddfd9; --wash: #f3f3ed; --alert: #fcf1d8;
  --green: #0a6b5a; --grey: #8c9491; --amber: #e5a42b; --plum: #b56cb2; --sky: #9ccbee; --blue: #2b5cc4;
  --red: #c4471d; --pale: #e6e8e2;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --paper: #121716; --text: #e9eeeb; --quiet: #9ca8a4; --rule: #2e3735; --wash: #1a211f; --alert: #332a14;
    --green: #35b08f; --grey: #7d8884; --amber: #ebc36c; --plum: #a258a8; --sky: #93c1ea; --blue: #6f8ff0;
    --red: #f0805a; --pale: #252d2b;
  }
}
.green { --ink: var(--green); } .grey { --ink: var(--grey); } .amber { --ink: var(--amber); }
.plum { --ink: var(--plum); } .sky { --ink: var(--sky); } .blue { --ink: var(--blue); }
.red { --ink: var(--red); } .pale { --ink: var(--pale); }

* { box-sizing: border-box; margin: 0; }
body {
  background: var(--paper); color: var(--text); overflow-wrap: anywhere;
  font: 1rem/1.5 Inter, system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif;
  -webkit-text-size-adjust: 100%; -webkit-print-color-adjust: exact; print-color-adjust: exact;
}
main { max-width: 62rem; margin: 0 auto; padding: clamp(1.5rem, 5vw, 3rem) clamp(1rem, 4vw, 2.5rem); }
h1 { font-size: clamp(1.6rem, 4.6vw, 2.5rem); line-height: 1.15; letter-spacing: -.025em; text-wrap: balance; }
h1 em { font-style: normal; color: var(--ink); }
h2 { font-size: 1.2rem; letter-spacing: -.012em; }
h3 { font-size: .95rem; margin: 1.75rem 0 .25rem; }
h1, h2, h3, b { font-weight: 650; }
section { margin-top: 2.75rem; }
ul { padding-left: 1.1rem; font-size: .9rem; max-width: 48rem; }
li + li { margin-top: .3rem; }
code { display: inline-block; font: .92em ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
li::marker { color: var(--grey); }
.facts { color: var(--quiet); font-size: .875rem; margin-bottom: .9rem; }
.facts span { display: inline-block; }
.facts b { color: var(--text); }
.lede { margin-top: .9rem; max-width: 48rem; color: var(--quiet); font-size: 1.05rem; }
.note { margin: .1rem 0 .9rem; max-width: 48rem; color: var(--quiet); font-size: .9rem; }
.warning { margin-top: .9rem; padding: .6rem .9rem; border-radius: 6px; background: var(--alert); font-size: .9rem; }
footer { margin-top: 2.75rem; padding-top: .9rem; border-top: 1px solid var(--rule); color: var(--quiet); font-size: .8rem; }

.tiles { display: grid; grid-auto-flow: column; grid-auto-columns: 1fr; gap: 1.1rem 1.5rem; margin-top: 1.75rem; }
.tiles div { border-top: 1px solid var(--rule); padding-top: .6rem; }
.tiles dt, .tiles dd + dd { color: var(--quiet); font-size: .8rem; }
.tiles dt + dd { font-size: 1.5rem; font-weight: 600; letter-spacing: -.02em; line-height: 1.3; }

svg { display: block; overflow: visible; }
svg text { fill: var(--quiet); font-size: .75rem; font-variant-numeric: tabular-nums; }
.grid { stroke: var(--text); stroke-opacity: .1; shape-rendering: crispEdges; }
.zero { stroke: var(--grey); shape-rendering: crispEdges; }
.line { fill: none; stroke: var(--ink); stroke-width: 1.5; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.line.bold { stroke-width: 2; }
.dashed { stroke-dasharray: 5 2.5; } .dotted { stroke-dasharray: 1.5 2; } .chained { stroke-dasharray: 8 2 2 2; }
.fill { fill: var(--ink); }
.glow { fill: var(--ink); opacity: .12; }
.whisker { stroke: var(--text); stroke-width: 1.25; }
.legend { display: flex; flex-wrap: wrap; gap: .15rem 1.25rem; margin-bottom: .6rem; font-size: .85rem; }
.legend span { display: flex; align-items: center; gap: .45rem; }
.legend svg { flex: none; }
.plot { padding: .6rem .9rem 1.6rem 3.6rem; }
.plot > svg { height: 15rem; }
.panels { display: grid; grid-template-columns: 1fr 1fr; gap: .75rem 1rem; }
.panels figcaption { font-size: .85rem; font-weight: 600; margin: 0 0 0 3.6rem; }
.panels .plot > svg { height: 7rem; }
.panels > :first-child { grid-column: 1 / -1; }
.panels > :first-child .plot > svg { height: 11rem; }

.bars { display: grid; grid-template-columns: 13.5rem 1fr 8.5rem; column-gap: 1.25rem; align-items: center; font-size: .9rem; }
.bars > svg { height: 2.1rem; grid-column: 2; }
.bars > .ticks { height: 1.4rem; }
.bars > span { line-height: 1.25; }
.bars .amount { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.chosen, .chosen th { font-weight: 650; }
small { color: var(--quiet); font-size: .75rem; font-weight: 400; }

table { width: 100%; margin-top: 1.75rem; border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums; }
th, td { padding: .55rem .6rem; text-align: right; vertical-align: top; }
td { white-space: nowrap; }
tr { border-bottom: 1px solid var(--rule); }
thead th { color: var(--quiet); font-size: .75rem; font-weight: 500; vertical-align: bottom; overflow-wrap: normal; }
th:first-child { text-align: left; font-variant-numeric: normal; }
tbody th { font-weight: 500; }
table small { display: block; }
tr.chosen { background: var(--wash); }

@media print, (max-width: 62rem) { .bars .minor { display: none; } }
@media screen and (max-width: 52rem) {
  thead { position: absolute; clip-path: inset(50%); height: 1px; width: 1px; overflow: hidden; }
  tbody tr { display: grid; grid-template-columns: 1.3fr 1fr .9fr 1.1fr; padding: .4rem 0; }
  tbody th { grid-column: 1 / -1; font-weight: 650; }
  th, td { padding: .25rem .5rem; text-align: left; }
  td::before { content: attr(data-title); display: block; color: var(--quiet); font-size: .7rem; font-weight: 400; }
}
@media screen and (max-width: 40rem) {
  .tiles { grid-auto-flow: row; grid-template-columns: 1fr 1fr; }
  .plot > svg { height: 12rem; }
  .panels { grid-template-columns: 1fr; }
  .panels > :first-child .plot > svg { height: 9rem; }
  .bars { grid-template-columns: 1fr auto; grid-auto-flow: dense; align-items: end; }
  .bars > svg { grid-column: 1 / -1; height: 1.7rem; margin-bottom: .45rem; }
  .bars > .ticks, .bars .grid, .minor { display: none; }
}
.panels > :not(:first-child) .minor, .panels > :not(:first-child) .inner { display: none; }
@media print {
  :root { --paper: #fff; font-size: 9.5pt; }
  main { max-width: none; padding: 0; }
  figure, .bars, .tiles, tr, li { break-inside: avoid; }
  h2, h3, .note, .legend { break-after: avoid; }
}
)css";
}

}  // namespace wattle::report
