// Changes to the graph and alerts, newest first.

import { delay } from "page/format";
import { html } from "page/html";
import { edgeName, Edges } from "page/mentions";
import { Rows, Section, Time } from "page/parts";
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
const EVENTS_AT_FIRST = 4;
const MOST_APART = 3; // More changes of one kind in one graph are folded into a single row.

export function Timeline({ timeline }) {
  const events = [...timeline.changes.flatMap(changeEvents), ...timeline.alerts.map(alertEvent)];
  events.reverse().sort((a, b) => new Date(b.time) - new Date(a.time));
  const empty = "There has been no alert, and no change to the graph.";
  return html`
    <${Section} title="Timeline">
      <${Rows} items=${events} row=${row} empty=${empty} atFirst=${EVENTS_AT_FIRST} />
    <//>
  `;
}

const changeEvents = (changes) =>
  Object.entries(CHANGE_NAMES).flatMap(([kind, [one, many]]) => {
    const [edges, time] = [changes[kind], changes.data_until];
    if (edges.length > MOST_APART) {
      const text = [edgeName(edges[0]), ", and others"];
      return { kind, time, name: `${edges.length} ${many}`, text, edges };
    }
    return edges.map((edge) => {
      const text = [edgeName(edge), `, ${delay(edge.delay_s)}`];
      return { kind, time, name: one, text, link: edgeLink(edge) };
    });
  });

const alertEvent = ({ kind, active, time, process, summary }) => ({
  kind: active ? "raised" : "over",
  time,
  name: active ? ALERT_NAMES[kind] : `${ALERT_NAMES[kind]}: over`,
  text: summary,
  link: processLink(process),
});

function row({ kind, time, name, text, link, edges }) {
  const line = html`
    <span class="grow"><b>${name}</b><small>${text}</small></span>
    <${Time} at=${time} />
  `;
  if (link) return html`<a class="row event" data-kind=${kind} href=${link}>${line}</a>`;
  return html`
    <details key=${kind + time}>
      <summary class="row event" data-kind=${kind}>${line}</summary>
      <div class="compact folded"><${Edges} edges=${edges} /></div>
    </details>
  `;
}
