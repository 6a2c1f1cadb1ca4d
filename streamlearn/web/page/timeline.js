// Changes to the graph and alerts, newest first.

import { delay } from "page/format";
import { html } from "page/html";
import { edgeName, EdgeRow, Rows, strongestFirst, Time } from "page/parts";
import { edgeLink, processLink } from "page/selection";

const ALERT_NAMES = {
  missed_response: "Missed response",
  unfamiliar: "Unfamiliar behaviour",
  silent: "Silent",
};
const CHANGE_NAMES = {
  added: ["New edge", "new edges"],
  removed: ["Edge gone", "edges gone"],
  changed: ["Delay changed", "delays changed"],
};
const MOST_APART = 3; // More changes of one kind in one graph are folded into a single row.

export function Timeline({ timeline }) {
  const events = [...timeline.changes.flatMap(changeEvents), ...timeline.alerts.map(alertEvent)];
  events.reverse().sort((a, b) => new Date(b.time) - new Date(a.time));
  return html`<${Rows} items=${events} empty="Changes to the graph, and alerts, will show here.">
    ${(event) => (event.edges ? foldedRow(event) : eventRow(event))}
  <//>`;
}

const changeEvents = (changes) =>
  Object.entries(CHANGE_NAMES).flatMap(([kind, [one, many]]) => {
    const [edges, time] = [changes[kind], changes.data_until];
    if (edges.length > MOST_APART)
      return { kind, time, name: `${edges.length} ${many}`, edges: strongestFirst(edges) };
    return edges.map((edge) => {
      const text = html`${edgeName(edge)}, ${delay(edge.delay_s)}`;
      return { kind, time, name: one, text, link: edgeLink(edge) };
    });
  });

const alertEvent = ({ kind, active, time, process, summary }) => ({
  kind: active ? "raised" : "over",
  name: active ? ALERT_NAMES[kind] : `${ALERT_NAMES[kind]}: over`,
  time,
  link: processLink(process),
  text: summary,
});

const eventRow = ({ kind, name, time, link, text }) =>
  html`<a class="row event" data-kind=${kind} href=${link}>
    <span class="grow"><b>${name}</b><small>${text}</small></span>
    <${Time} at=${time} />
  </a>`;

const foldedRow = ({ kind, name, time, edges }) =>
  html`<details key=${kind + time}>
    <summary class="row event" data-kind=${kind}>
      <span class="grow"
        ><b>${name}</b><small class="clipped">${edgeName(edges[0])}, and others</small></span
      >
      <${Time} at=${time} />
    </summary>
    <${Rows} items=${edges}>${(edge) => html`<${EdgeRow} edge=${edge} />`}<//>
  </details>`;
