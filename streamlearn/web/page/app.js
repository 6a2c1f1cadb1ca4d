// The page: a header, the graph, and a panel about whatever is selected.

import { render } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { EdgePanel } from "page/edge";
import { Header, useTheme } from "page/header";
import { html } from "page/html";
import { Overview } from "page/overview";
import { Icon, note } from "page/parts";
import { activeAlerts, describeProcesses, edgeKey, search } from "page/plant";
import { ProcessPanel } from "page/process";
import { Search } from "page/search";
import { OVERVIEW_LINK, useSelection } from "page/selection";
import { Stage } from "page/stage";
import { Waiting } from "page/waiting";

const NO_EVENTS = { changes: [], alerts: [] };

function App() {
  const [theme, switchTheme] = useTheme();
  const [query, setQuery] = useState("");
  const { answer: graph, error } = useAnswer("graph");
  const states = useAnswer("states", {}, 1).answer;
  const timeline = useAnswer("timeline").answer ?? NO_EVENTS;
  const alerts = useMemo(() => activeAlerts(timeline.alerts), [timeline]);
  const processes = useMemo(
    () => graph && describeProcesses(graph, states ?? [], alerts),
    [graph, states, alerts],
  );
  const learned = !isLive || graph?.nodes.some((node) => node.status !== "learning");
  const matches = learned && query.trim() ? search(processes, query) : null;

  return html`
    <${Header} graph=${graph} alerts=${alerts} onSwitchTheme=${switchTheme}>
      ${learned && html`<${Search} query=${query} matches=${matches} onQuery=${setQuery} />`}
    <//>
    ${learned && html`<${Explorer} ...${{ graph, processes, timeline, alerts, matches, theme }} />`}
    ${!learned && (graph || error) && html`<${Waiting} />`}
  `;
}

function Explorer({ graph, processes, timeline, alerts, matches, theme }) {
  const selection = useSelection();
  const [tab, onTab] = useState();
  const process = processes.get(selection.process);
  const edge = graph.edges.find((each) => edgeKey(each) === edgeKey(selection));
  const chosen = process ? [process.id] : edge ? [edge.source, edge.target] : [];
  const found = matches && new Set(matches.map(({ id }) => id));

  function subject() {
    if (process) return html`<${ProcessPanel} ...${{ graph, processes, process }} />`;
    if (edge) return html`<${EdgePanel} ...${{ graph, processes, edge }} />`;
    return note(`This ${selection.process ? "process" : "edge"} is not in the graph now.`);
  }
  const details = html`
    <div key=${JSON.stringify(selection)}>
      <a class="back" href=${OVERVIEW_LINK}><${Icon} name="back" />Overview</a>
      ${subject()}
    </div>
  `;
  const overview = html`<${Overview} ...${{ graph, processes, timeline, alerts, tab, onTab }} />`;

  return html`
    <main class="explorer">
      <${Stage} ...${{ graph, processes, chosen, found, theme }} />
      <${Panel} selection=${selection}>
        ${selection.process || selection.source ? details : overview}
      <//>
    </main>
  `;
}

/** It takes the focus when the selection changes, since the link that had it is gone. */
function Panel({ selection, children }) {
  const panel = useRef();
  const first = useRef(selection);
  useEffect(() => {
    if (selection === first.current) return;
    for (const scrolled of [panel.current, window]) scrolled.scrollTo(0, 0);
    panel.current.focus({ preventScroll: true });
  }, [selection]);
  return html`
    <aside class="panel" tabindex="-1" aria-label="Details" ref=${panel}>${children}</aside>
  `;
}

render(html`<${App} />`, document.getElementById("app"));
