// The panel for an edge: its sentence, its figures, and the response over the delay.

import { useAnswer } from "page/answers";
import { Chart, upright } from "page/chart";
import { count, delay, duration, fullMoment, percent, roughly } from "page/format";
import { bandPath, delayTicks, linePath } from "page/geometry";
import { html } from "page/html";
import { alertBox, edgeName, linkedName } from "page/mentions";
import { Answer, Figures, note, Section } from "page/parts";
import { isTimed } from "page/plant";

const METHODS = { ddin: "DDIN, from delays", cbl: "CBL, from tests of independence" };

export function EdgePanel({ graph, processes, edge }) {
  const alerts = processes.get(edge.target).alerts.filter(({ source }) => source === edge.source);
  const figures = {
    ...(isTimed(graph) && { Delay: delay(edge.delay_s) }),
    Strength: percent(edge.strength),
    Confidence: percent(edge.confidence),
  };
  return html`
    <h2>${edgeName(edge, linkedName)}</h2>
    <p class="lead">${edge.summary}</p>
    ${alerts.map(alertBox)}
    <${Figures} figures=${figures} />
    ${isTimed(graph) && html`<${Response} edge=${edge} />`}
    <${Section} title="Evidence">
      <ul class="facts">${evidence(edge).map((fact) => html`<li>${fact}</li>`)}</ul>
    <//>
  `;
}

function evidence({ source, target, directed, delay_range_s: delays, strength, methods, since }) {
  const facts = [
    !directed && "The data cannot tell which way the influence runs.",
    delays[0] < delays[1] && `Delays of ${delays.map(duration).join(" to ")} fit nearly as well.`,
    `${source} removes ${percent(strength)} of the uncertainty that is left about ${target}.`,
    `Found by ${methods.map((method) => METHODS[method]).join(", and by ")}.`,
    since && `In the graph since ${fullMoment(since)}.`,
  ];
  return facts.filter(Boolean);
}

function Response({ edge }) {
  const reply = useAnswer("response", { source: edge.source, target: edge.target }, 30);
  return html`
    <${Section} title="Response over the delay">
      <${Answer} reply=${reply} show=${(response) => responseChart(response, edge.delay_s)} />
    <//>
  `;
}

function responseChart({ delays_s: xs, curve, usual, outcome, cause, occasions }, delayS) {
  const ys = [usual, ...curve.low, ...curve.high];
  const xTicks = delayTicks(xs[0], xs.at(-1));
  const readout = (index) => `${roughly(ys)(curve.mean[index])} at ${duration(xs[index])}`;
  const draw = ({ x, y, ...plot }) => html`
    <path class="usual" d="M${plot.left} ${y(usual)}H${plot.right}" />
    ${upright("rule", x(0), plot)}
    <path class="band" d=${bandPath(xs.map(x), curve.low.map(y), curve.high.map(y))} />
    <path class="line" d=${linePath(xs.map(x), curve.mean.map(y))} />
    ${upright("mark", x(delayS), plot)}
  `;
  const key =
    `At 0, ${cause}. This is the mean of ${count(occasions, "occasion")}, with its 90% interval. ` +
    "The upright dashes mark the edge's delay, and the level ones the usual value.";
  return html`
    <${Chart} title=${outcome} height=${170} ...${{ xs, xTicks, ys, draw, readout }} />
    ${note(key)}
  `;
}
