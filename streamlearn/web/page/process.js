// The panel for a process: its state, its readings, why it changed, what follows, and its edges.

import { useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { Forecast } from "page/forecast";
import { html } from "page/html";
import { AlertBox, Dot, EdgeRow, Rows, Section, strongestFirst } from "page/parts";
import { caption, hues, stateName } from "page/plant";
import { Readings, States } from "page/readings";
import { Why } from "page/why";

export function ProcessPanel({ graph, processes, process }) {
  const { id, state, states, status } = process;
  const stepS = graph.graph.step_s;
  const edges = strongestFirst(graph.edges.filter((e) => e.source === id || e.target === id));
  const parents = edges
    .filter((e) => e.directed && e.target === id)
    .map((e) => processes.get(e.source));
  const noEdges =
    status === "learning" ? "There is too little data to look for edges." : "None was found.";

  return html`<h2>${id}</h2>
    <p class="lead now">
      <${Dot} hue=${process.hue} />${state ? stateInFull(state) : caption(process)}
    </p>
    ${process.alerts.map((alert) => html`<${AlertBox} alert=${alert} />`)}
    ${
      stepS === null
        ? html`<${States} states=${states} hueOf=${hues(states)} />`
        : html`<${Past} process=${id} stepS=${stepS} /><${Forecast}
              process=${process}
              parents=${parents}
            />`
    }
    <${Section} title="Edges">
      <${Rows} items=${edges} empty=${noEdges}>${(edge) => html`<${EdgeRow} edge=${edge} />`}<//>
    <//>`;
}

const stateInFull = ({ state, meaning }) =>
  stateName(state, meaning) === meaning ? meaning : `${state}: ${meaning}`;

/** A click on the readings asks why at that time, and the change that is explained is marked. */
function Past({ process, stepS }) {
  const [at, setAt] = useState(null);
  const reply = useAnswer("why", { process, at }, 10);
  const onPick = isLive ? setAt : null;
  return html`<${Readings} ...${{ process, stepS, onPick }} marked=${reply.answer?.change?.time} />
    <${Why} ...${{ reply, at, stepS, onPick }} />`;
}
