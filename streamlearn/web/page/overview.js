// The panel while nothing is selected: active alerts, then the timeline, edges or processes.

import { isLive } from "page/answers";
import { duration, percent } from "page/format";
import { html } from "page/html";
import {
  AlertBox,
  EdgeRow,
  Figures,
  ProcessName,
  ProcessSummary,
  Rows,
  Section,
  strongestFirst,
} from "page/parts";
import { processLink } from "page/selection";
import { Timeline } from "page/timeline";

const MOST_ALERTS = 4;

export function Overview({ graph, processes, timeline, alerts, tab, onTab }) {
  const tabs = { ...(isLive && { Timeline }), Edges, Processes };
  const open = tab ?? Object.keys(tabs)[0];
  const { step_s, readings } = graph.graph;
  const figures = { Processes: processes.size, Edges: graph.edges.length, Readings: readings };
  if (step_s) figures.Step = duration(step_s);

  return html`<${Figures} figures=${figures} />
    ${alerts.slice(0, MOST_ALERTS).map((alert) => html`<${AlertBox} alert=${alert} />`)}
    ${
      alerts.length > MOST_ALERTS &&
      html`<details>
        <summary>${alerts.length - MOST_ALERTS} more active</summary>
        ${alerts.slice(MOST_ALERTS).map((alert) => html`<${AlertBox} alert=${alert} />`)}
      </details>`
    }
    <nav class="tabs" aria-label="Overview">
      ${Object.keys(tabs).map((name) => html`<button aria-pressed=${name === open} onClick=${() => onTab(name)}>${name}</button>`)}
    </nav>
    <${tabs[open]} ...${{ graph, processes, timeline }} />`;
}

function Edges({ graph }) {
  const { drivers } = graph.graph;
  const driverRow = ({ processes, strength }) =>
    html`<div class="row">
      <span class="grow"
        >${processes.map((name, index) => html`${index ? ", " : ""}<${ProcessName} name=${name} />`)}</span
      >
      <span class="muted" title="Strength">${percent(strength)}</span>
    </div>`;
  return html`<${Rows}
      items=${strongestFirst(graph.edges)}
      empty="No process is seen to influence another."
    >
      ${(edge) => html`<${EdgeRow} edge=${edge} />`}
    <//>
    ${
      drivers.length > 0 &&
      html`<${Section} title="Moved together by something unmeasured">
        <${Rows} items=${drivers}>${driverRow}<//>
      <//>`
    }`;
}

const Processes = ({ processes }) =>
  html`<${Rows} items=${[...processes.values()]}>
    ${(process) => html`<a class="row" href=${processLink(process.id)}><${ProcessSummary} process=${process} /></a>`}
  <//>`;
