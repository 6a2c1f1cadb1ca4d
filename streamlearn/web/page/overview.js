// The panel while nothing is selected: active alerts, the timeline, and the edges or processes.

import { duration } from "page/format";
import { html } from "page/html";
import { alertBox, Edges, linkedName, processSummary } from "page/mentions";
import { Buttons, Figures, Meter, Rows, Section } from "page/parts";
import { isTimed } from "page/plant";
import { processLink } from "page/selection";
import { Timeline } from "page/timeline";

const MOST_ALERTS = 3;
const TABS = { Edges: AllEdges, Processes: AllProcesses };

export function Overview({ graph, processes, timeline, alerts, tab = "Edges", onTab }) {
  const { step_s: stepS, readings } = graph.graph;
  const figures = { Processes: processes.size, Edges: graph.edges.length, Readings: readings };
  if (isTimed(graph)) figures.Step = duration(stepS);
  const options = Object.keys(TABS).map((name) => [name, name]);

  return html`
    <${Figures} figures=${figures} />
    ${alerts.slice(0, MOST_ALERTS).map(alertBox)}
    ${alerts.length > MOST_ALERTS && folded(alerts.slice(MOST_ALERTS))}
    ${isTimed(graph) && html`<${Timeline} timeline=${timeline} />`}
    <nav class="tabs" aria-label="Overview">
      <${Buttons} options=${options} value=${tab} onChange=${onTab} />
    </nav>
    <${TABS[tab]} ...${{ graph, processes }} />
  `;
}

const folded = (alerts) => html`
  <details><summary class="more">${alerts.length} more</summary>${alerts.map(alertBox)}</details>
`;

function AllEdges({ graph }) {
  const { drivers } = graph.graph;
  const empty = "No process is seen to influence another.";
  return html`
    <${Edges} edges=${graph.edges} timed=${isTimed(graph)} empty=${empty} />
    ${drivers.length > 0 && html`<${Drivers} drivers=${drivers} />`}
  `;
}

function Drivers({ drivers }) {
  const listed = (name, index) => [index > 0 && ", ", linkedName(name)];
  const row = ({ processes, strength }) => html`
    <div class="row">
      <span class="grow">${processes.map(listed)}</span>
      <${Meter} share=${strength} label="Strength" />
    </div>
  `;
  return html`
    <${Section} title="Moved together by something unmeasured">
      <${Rows} items=${drivers} row=${row} />
    <//>
  `;
}

function AllProcesses({ processes }) {
  const row = (process) =>
    html`<a class="row" href=${processLink(process.id)}>${processSummary(process)}</a>`;
  return html`<${Rows} items=${[...processes.values()]} row=${row} />`;
}
