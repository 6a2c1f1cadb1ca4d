// The panel for a process: its state, its readings, why it changed, what follows, and its edges.

import { useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { Forecast } from "page/forecast";
import { html } from "page/html";
import { alertBox, breakable, Edges, States } from "page/mentions";
import { Dot, Section } from "page/parts";
import { caption, isTimed, stateName } from "page/plant";
import { Readings } from "page/readings";
import { Why } from "page/why";

export function ProcessPanel({ graph, processes, process }) {
  const { id, hue, state, states, status, alerts } = process;
  const edges = graph.edges.filter((edge) => edge.source === id || edge.target === id);
  const inward = edges.filter((edge) => edge.directed && edge.target === id);
  const overTime = html`
    <${Past} process=${id} stepS=${graph.graph.step_s} />
    <${Forecast} process=${process} parents=${inward.map(({ source }) => processes.get(source))} />
  `;
  const empty = status === "learning" ? "There is too little data to look." : "None was found.";

  return html`
    <h2>${breakable(id)}</h2>
    <p class="lead now"><${Dot} hue=${hue} />${state ? inFull(state) : caption(process)}</p>
    ${alerts.map(alertBox)}
    ${isTimed(graph) ? overTime : html`<${States} states=${states} />`}
    <${Section} title="Edges">
      <${Edges} edges=${edges} timed=${isTimed(graph)} empty=${empty} />
    <//>
  `;
}

const inFull = ({ state, meaning }) =>
  stateName(state, meaning) === meaning ? meaning : `${state}: ${meaning}`;

/** A click on the readings asks why at that time, and the change that is explained is marked. */
function Past({ process, stepS }) {
  const [at, setAt] = useState(null);
  const reply = useAnswer("why", { process, at }, 10);
  const onPick = isLive ? setAt : null;
  return html`
    <${Readings} ...${{ process, stepS, onPick }} marked=${reply.answer?.change?.time} />
    <${Why} ...${{ reply, at, stepS, onPick }} />
  `;
}
