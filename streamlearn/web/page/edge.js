// The panel for an edge: its sentence, its figures, and the response over the delay.

import { useAnswer } from "page/answers";
import { Chart, bandPath, linePath, linearTicks } from "page/chart";
import { count, delay, duration, fullMoment, number, percent, unitOf } from "page/format";
import { html } from "page/html";
import { AlertBox, Answer, arrow, Figures, Note, ProcessName, Section } from "page/parts";

const METHODS = { ddin: "DDIN, from delays", cbl: "CBL, from tests of independence" };

export function EdgePanel({ graph, processes, edge }) {
  const timed = graph.graph.step_s !== null;
  const [shortest, longest] = edge.delay_range_s;
  const alerts = processes.get(edge.target).alerts.filter(({ source }) => source === edge.source);
  const figures = {
    ...(timed && { Delay: delay(edge.delay_s) }),
    Strength: percent(edge.strength),
    Confidence: percent(edge.confidence),
  };

  return html`<h2>
      <${ProcessName} name=${edge.source} />${arrow(edge)}<${ProcessName} name=${edge.target} />
    </h2>
    <p class="lead">${edge.summary}</p>
    ${alerts.map((alert) => html`<${AlertBox} alert=${alert} />`)}
    <${Figures} figures=${figures} />
    ${timed && html`<${Response} edge=${edge} />`}
    <${Section} title="Evidence">
      <ul class="facts">
        ${!edge.directed && html`<li>The data cannot tell which way the influence runs.</li>`}
        ${shortest < longest && html`<li>Delays from ${duration(shortest)} to ${duration(longest)} fit nearly as well.</li>`}
        <li>
          ${`${edge.source} removes ${percent(edge.strength)} of the uncertainty that is left about ${edge.target}.`}
        </li>
        <li>Found by ${edge.methods.map((method) => METHODS[method]).join(", and by ")}.</li>
        ${edge.since && html`<li>In the graph since ${fullMoment(edge.since)}.</li>`}
      </ul>
    <//>`;
}

function Response({ edge }) {
  const reply = useAnswer("response", { source: edge.source, target: edge.target }, 30);
  return html`<${Section} title="Response over the delay">
    <${Answer} reply=${reply}
      >${(response) => html`<${ResponseChart} edge=${edge} response=${response} />`}<//
    >
  <//>`;
}

function ResponseChart({ edge, response }) {
  const { delays_s: delays, curve, usual, outcome, cause, occasions } = response;
  const [unit, size] = unitOf(delays.at(-1));
  const ticks = linearTicks(delays[0] / size, delays.at(-1) / size, 5).map(({ value, text }) => ({
    value: value * size,
    text: value ? `${text} ${unit}` : text,
  }));
  const draw = ({ x, y, top, bottom, left, right }) => html`
    <path class="usual" d="M${left} ${y(usual)}H${right}" />
    <path class="rule" d="M${x(0)} ${top}V${bottom}" />
    <path class="band" d=${bandPath(delays.map(x), curve.low.map(y), curve.high.map(y))} />
    <path class="line" d=${linePath(delays.map(x), curve.mean.map(y))} />
    <path class="mark" d="M${x(edge.delay_s)} ${top}V${bottom}" />
  `;
  const readout = (index) =>
    `${number(Number(curve.mean[index].toPrecision(3)))} at ${duration(delays[index])}`;

  return html`<${Chart}
      title=${outcome}
      height=${170}
      xs=${delays}
      xTicks=${ticks}
      ys=${[usual, ...curve.low, ...curve.high]}
      draw=${draw}
      readout=${readout}
    />
    <${Note}>
      ${`At 0, ${cause}. This is the mean of ${count(occasions, "occasion")}, with its 90% interval. `}
      The upright dashes mark the edge's delay, and the level ones the usual value.
    <//>`;
}
