// Changes to the graph and alerts, newest first.

import { delay } from "page/format";
import { html } from "page/html";
import { edgeName, Rows, Time } from "page/parts";
import { edgeLink, processLink } from "page/selection";

const ALERT_NAMES = {
  missed_response: "Missed response",
  unfamiliar: "Unfamiliar behaviour",
  silent: "Silent",
};
const CHANGE_NAMES = { added: "New edge", removed: "Edge gone", changed: "Delay changed" };

export function Timeline({ timeline }) {
  const events = [...timeline.changes.flatMap(changeEvents), ...timeline.alerts.map(alertEvent)];
  events.reverse().sort((a, b) => new Date(b.time) - new Date(a.time));
  return html`<${Rows} items=${events} empty="Changes to the graph, and alerts, will show here."
    >${eventRow}<//
  >`;
}

const changeEvents = (changes) =>
  Object.entries(CHANGE_NAMES).flatMap(([kind, name]) =>
    changes[kind].map((edge) => ({
      kind,
      name,
      time: changes.data_until,
      link: kind === "removed" ? processLink(edge.target) : edgeLink(edge),
      text: html`${edgeName(edge)}, ${delay(edge.delay_s)}`,
    })),
  );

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
