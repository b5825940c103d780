export const PAGE_STYLE: string = `
:root { color-scheme: light dark; --page: #fff; --panel: #f6f7f9; --line: #dde1e7; --text: #1b2029; --soft: #5b6573;
  --bad: #c2281d; --bad-tint: #fdf3f2; --held: #96620a; --held-tint: #fdf8ec; --good: #1c7a45; --link: #1d5bd0; --chosen: #e6edfb }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --panel: #1b1f26; --line: #323944; --text: #e4e8ee; --soft: #9aa5b4;
    --bad: #ff8478; --bad-tint: #2b1b1b; --held: #e3b04f; --held-tint: #282315; --good: #62c98d; --link: #86b0ff; --chosen: #232f47 }
}
* { box-sizing: border-box }
[hidden] { display: none !important }
body { margin: 0; height: 100vh; display: grid; grid-template-columns: 26rem minmax(0, 1fr);
  font: 14px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page); overflow-wrap: anywhere }
h1, h2, h3, h4, p, pre, ol, ul, blockquote { margin: 0 }
h1 { font-size: 20px }
h2 { font-size: 16px }
h4 { margin: 12px 0 4px; font-size: 11px; letter-spacing: .05em; text-transform: uppercase; color: var(--soft) }
a { color: var(--link); text-decoration: none }
code, pre, h3 { font: 12.5px/1.5 ui-monospace, monospace }
pre { max-height: 19em; overflow: auto; padding: 8px 10px; white-space: pre-wrap; background: var(--page);
  border: 1px solid var(--line); border-radius: 4px }
.note, small, section header p { color: var(--soft); font-size: 12px }

aside { display: flex; flex-direction: column; gap: 4px; padding: 20px 20px 0; overflow: auto;
  background: var(--panel); border-right: 1px solid var(--line) }
aside > * { flex: none }
aside ul { max-height: 8em; overflow: auto; padding-left: 18px; font-size: 13px }
#errors { color: var(--bad) }
#chart { display: grid; grid-template-columns: fit-content(62%) 1fr auto; max-height: 36vh; overflow: auto; margin: 0 -6px }
#chart button { grid-column: 1 / -1; display: grid; grid-template-columns: subgrid; gap: 10px; align-items: center; padding: 2px 6px;
  font: inherit; font-size: 13px; color: inherit; text-align: left; background: none; border: 0; border-radius: 4px; cursor: pointer }
#chart button:disabled { color: var(--soft); cursor: default }
#chart button:enabled:hover, #chart [aria-pressed=true], nav a:hover, nav [aria-current] { background: var(--chosen) !important }
#chart [aria-pressed=true] { box-shadow: inset 0 0 0 1px var(--link) }
.rule { overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
.bar { display: flex; height: 11px }
.bar i { background: var(--bad); border-radius: 2px }
#split { flex: none; overflow-x: auto; font-size: 12px }
#split table { width: 100%; white-space: nowrap }
#split th { text-align: left; font-weight: normal }
#split td { text-align: right; padding-left: 8px }
#split tr:first-child > * { font-weight: 600 }
.bar .stopped { background: var(--held) }
.count { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
#filters { display: flex; gap: 12px; align-items: center; margin-top: 14px; white-space: nowrap }
#search { flex: 1; min-width: 0; padding: 5px 8px; font: inherit; color: inherit; background: var(--page);
  border: 1px solid var(--line); border-radius: 4px }
nav#list { flex: 1 0 10em; overflow: auto; margin: 4px -20px 0; border-top: 1px solid var(--line) }
nav a { display: grid; grid-template-columns: 1fr auto; padding: 7px 20px; color: inherit; border-bottom: 1px solid var(--line) }
nav small { grid-column: 1 / -1 }
mark { align-self: center; padding: 0 7px; font-size: 12px; font-weight: 600; color: var(--page); background: var(--bad); border-radius: 9px }

main { position: relative; overflow: auto }
section header { position: sticky; top: 0; z-index: 1; padding: 14px 28px; background: var(--page); border-bottom: 1px solid var(--line) }
header a { margin-right: 8px; font-size: 12px; color: var(--bad) }
ol { max-width: 68rem; padding: 12px 28px 40px; list-style: none }
ol > li { display: grid; grid-template-columns: 3.6rem minmax(0, 1fr); padding: 6px 0 }
ol > li > b { padding-top: 2px; font-size: 12px; color: var(--soft) }
li p, blockquote { white-space: pre-wrap; unicode-bidi: isolate }
.user > p { justify-self: start; padding: 4px 10px; background: var(--chosen); border-radius: 6px }
.call, .finding { padding: 5px 10px; background: var(--panel); border: 1px solid var(--line); border-radius: 6px }
* + .call { margin-top: 4px }
summary { display: flex; gap: 10px; align-items: baseline; cursor: pointer }
summary code { flex: 1; overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
.finding summary code { white-space: normal; font-weight: 600 }
.number, .outcome { flex: none; font-size: 12px; color: var(--soft) }
.number::before { content: "\\25B8  " }
[open] .number::before { content: "\\25BE  " }
.outcome.succeeded { color: var(--good) }
.outcome.failed, .outcome.stopped { color: var(--held) }
.finding { --accent: var(--held); background: var(--held-tint); border-color: var(--accent); border-left-width: 4px }
.violation { --accent: var(--bad); background: var(--bad-tint) }
.verdict { padding-bottom: 6px }
h3 { margin-top: 8px; font-size: 13.5px; font-weight: 700; color: var(--accent) }
.evidence pre { margin-top: 4px }
blockquote { padding: 6px 10px; background: var(--page); border: 1px solid var(--line); border-radius: 4px }

@media (max-width: 820px) {
  body { display: block; height: auto }
  nav#list { flex: none; max-height: 14em }
  main { height: 100vh }
  section header, ol { padding-inline: 12px }
  ol > li { display: block }
}
`;
