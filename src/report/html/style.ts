export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0e1116); --card: light-dark(#fff, #171b22); --line: light-dark(#e3e6eb, #2a303a);
  --text: light-dark(#1a1f29, #e7eaef); --muted: light-dark(#5d6675, #97a1b0);
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
[data-theme=light] { color-scheme: light }
[data-theme=dark] { color-scheme: dark }
.good { --tone: light-dark(#1a9b73, #34bd92) }
.warn { --tone: light-dark(#e39410, #eeb04a) }
.bad { --tone: light-dark(#d93f4c, #f26d78) }
.idle { --tone: light-dark(#98a2b3, #6b7686) }
.value, header { --tone: light-dark(#4067d9, #7c9cf5) }

* { box-sizing: border-box }
body { margin: 0 auto; max-width: 1120px; padding: 0 clamp(14px, 3vw, 32px); background: var(--page); color: var(--text);
  font: 14px/1.5 Inter, system-ui, -apple-system, "Segoe UI", sans-serif; overflow-wrap: anywhere }
h1, h2, h3, h4, p, dl, dd, figure { margin: 0 }
h1 { flex: 1; font-size: 18px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
h1 span { margin-left: 8px; font-size: 14px; font-weight: 400 }
h2 { font-size: 26px; letter-spacing: -.02em }
h3 { margin: 26px 0 10px; font-size: 15px }
h4, b { font-size: inherit; font-weight: 600 }
a { color: light-dark(#2f55c4, #8fabf7) }
.note { margin-bottom: 14px }
section { margin-top: 24px }
section + section { margin-top: 44px }
[id] { scroll-margin-top: 12px }
.heading { display: flex; align-items: baseline; justify-content: space-between; gap: 12px }
.heading a { flex: none; font-size: 13px }
.prose { white-space: pre-line }
code { font: .92em var(--mono) }
small, figcaption, .muted, dt, th, em { color: var(--muted) }
small { font-size: 12px; font-weight: 400; letter-spacing: 0 }
header { display: flex; align-items: center; gap: 10px; padding: 16px 0; border-bottom: 1px solid var(--line) }
header svg { flex: none }
header path { stroke: var(--page); stroke-width: 3.4; stroke-linecap: round }
footer { margin-top: 32px; padding: 16px 0 32px; border-top: 1px solid var(--line); font-size: 12px }
button, input { padding: 5px 11px; border: 1px solid var(--line); border-radius: 7px; background: var(--card); color: inherit; font: inherit }
button, summary { cursor: pointer }
input { width: min(200px, 34%) }
:root:not(.scripted) :is(button, input) { display: none }

.card { padding: 18px 20px; border: 1px solid var(--line); border-radius: 12px; background: var(--card); min-width: 0 }
.flush { padding: 0; overflow: hidden }
.bar { display: flex; align-items: center; justify-content: space-between; gap: 12px; margin: 20px 0 8px }
.bar h3 { margin: 0 }
.badge, .callout { background: color-mix(in srgb, var(--tone) 14%, transparent) }
.badge { padding: 2px 9px; border-radius: 99px; color: color-mix(in srgb, var(--tone) 45%, var(--text));
  font-size: 12px; font-weight: 600; letter-spacing: 0; vertical-align: middle; white-space: nowrap }
.callout { margin-bottom: 10px; padding: 10px 14px; border-left: 3px solid var(--tone); border-radius: 6px }
.next { margin-top: 8px }
.verdict { color: color-mix(in srgb, var(--tone) 70%, var(--text)) }
.areas { display: grid; grid-auto-flow: column; grid-auto-columns: 1fr; gap: 10px; margin: 12px 0 }
.areas .card { padding: 10px 14px; border-top: 4px solid var(--tone); color: inherit; text-decoration: none }
.areas b { display: block }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(135px, 1fr)); gap: 14px; margin-bottom: 16px }
.tile dd { font-size: 26px; font-weight: 600; line-height: 1.25; letter-spacing: -.02em }
.tile small { display: inline-block }
i { display: block; background: var(--tone) }
.dot { display: inline-block; width: 8px; height: 8px; margin-right: 6px; border-radius: 50% }
.split { display: flex; gap: 2px }
.split i, .meter i { min-width: 4px; height: 8px; border-radius: 3px }
.notes { margin: 20px 0 0; padding-left: 18px; font-size: 13px }

summary, nav a { display: grid; grid-template-columns: 1fr 22% 120px; align-items: center; gap: 16px; padding: 10px 20px;
  color: inherit; text-decoration: none }
summary { position: relative; padding-left: 38px; list-style: none }
summary::-webkit-details-marker { display: none }
summary::before { content: ""; position: absolute; left: 17px; width: 7px; height: 7px; rotate: -45deg;
  border: solid var(--muted); border-width: 0 1.5px 1.5px 0 }
[open] > summary::before { rotate: 45deg }
summary:hover, nav a:hover { background: color-mix(in srgb, var(--line) 30%, transparent) }
nav .problem, .plain, :is(nav, .models, .event + details) summary { grid-template-columns: 1fr }
nav .problem { position: relative; padding-right: 38px }
.problem::after { content: "›"; position: absolute; right: 18px; color: var(--muted); font-size: 20px }
.problem .rule .muted { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden }
.event { display: grid; grid-template-columns: 150px 100px 1fr; gap: 2px 12px; padding: 8px 20px; font-size: 13px }
.skipped dd + dt { margin-top: 10px }
details:not([hidden]) ~ details, :is(nav a, .event, summary) + :is(a, .event), :is(nav a, .event) + details { border-top: 1px solid var(--line) }
.rule code { font-weight: 600; padding: 1px 6px; margin-right: 3px; border-radius: 5px; background: color-mix(in srgb, var(--line) 60%, transparent) }
.rule .muted { display: block; font-size: 13px }
.count { font-weight: 600; text-align: right; font-variant-numeric: tabular-nums }
.empty { padding: 14px 20px }
.sample { padding: 0 20px 12px 38px }
.caption { margin-top: 6px; font-size: 12px }
.prose + .scroll { margin-top: 8px }
.scroll { overflow-x: auto }
.sample .scroll { border: 1px solid var(--line); border-radius: 8px }
table { width: 100%; border-collapse: collapse; font: 12px/1.5 var(--mono) }
th, td { padding: 5px 12px; text-align: left; white-space: pre; font-weight: 400 }
th { background: var(--page) }
td { border-top: 1px solid var(--line) }
.place { color: var(--muted); white-space: nowrap; width: 1% }
.place wbr { display: none }
mark { margin: 0 1px; padding: 0 3px; border-radius: 3px; background: var(--text); color: var(--card); font-size: 10px }
.blamed { background: light-dark(#fdf3df, #33291a) }
pre { margin: 6px 0 0; padding: 6px 10px; border-radius: 6px; background: color-mix(in srgb, var(--line) 55%, var(--card)); font: 12px/1.5 var(--mono); white-space: pre-wrap }

.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)); gap: 14px }
figure { display: flex; flex-direction: column }
figcaption { flex: 1; margin: 2px 0 18px; font-size: 13px }
.scaled { padding-left: 42px }
svg { display: block; overflow: visible }
svg text { fill: var(--muted); font-size: 11px }
rect, circle { fill: var(--tone) }
.plot circle, .run:hover { opacity: .75 }
.tick line, .axis { stroke: var(--line) }
.band { fill: light-dark(#1a9b731c, #34bd9222) }
.faint { opacity: .35 }
.level { stroke: var(--tone); stroke-width: 2.5 }

.models { display: grid; grid-template-columns: minmax(0, 1fr) 320px; gap: 14px; align-items: start }
.models details { min-width: 0 }
.models aside { position: sticky; top: 12px; grid-area: 1 / 2 / 3; max-height: 560px; overflow: auto; font-size: 13px }
.models:not(:has(details)) aside { grid-area: 1 / 2 }
article:not(.chosen, :target), :root:not(.scripted) aside:has(:target) article:not(:target) { display: none }
article :is(.prose, dt) { margin-top: 8px }
article dd.prose { margin: 0 }
article code { color: var(--text) }
.graph { max-height: min(560px, 70vh); overflow: auto }
.graph svg { margin: auto }
.graph path { fill: none; stroke: var(--muted); opacity: .4 }
.graph path.chosen { stroke: var(--text); stroke-width: 2; opacity: 1 }
.node.chosen rect { stroke-width: 3 }
.node.bad rect { fill: color-mix(in srgb, var(--tone) 24%, var(--card)) }
.node rect { fill: color-mix(in srgb, var(--tone) 11%, var(--card)); stroke: var(--tone) }
.node .name { fill: var(--text); font: 12px var(--mono) }
.outside rect { fill: var(--card); stroke-dasharray: 3 3 }

@media (max-width: 860px) {
  .models { grid-template-columns: minmax(0, 1fr) }
  .models aside, .models:not(:has(details)) aside { position: static; grid-area: auto }
}
@media (max-width: 640px) {
  .areas { gap: 6px; font-size: 12px }
  .areas .card:not(.flush) { padding: 8px }
  .event { grid-template-columns: auto 1fr; padding: 8px 14px }
  .event > :last-child { grid-column: 1 / 3 }
  .place { min-width: 128px; white-space: normal }
  .place wbr { display: inline }
  th, td { padding: 5px 8px }
  .card:not(.flush) { padding: 14px }
  summary, nav a { grid-template-columns: 1fr auto; padding-right: 14px }
  nav a { padding-left: 14px }
  .meter, nav .split { display: none }
  .count small { display: block }
  .sample { padding: 0 14px 12px }
  h2, .tile dd { font-size: 22px }
}
`;
