// What a process is likely to do next, left alone or with one of its parents held in a state.

import { useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { Chart } from "page/chart";
import { exactClock, percent, roughly } from "page/format";
import { bandPath, linePath, timeTicks } from "page/geometry";
import { html } from "page/html";
import { Answer, Section } from "page/parts";
import { hues, stateName, tint } from "page/plant";

const SHARES = [0, 0.5, 1].map((value) => ({ value, text: percent(value) }));

export function Forecast({ process, parents }) {
  const [held, hold] = useState("");
  const reply = useAnswer("forecast", { process: process.id, if: held }, 10);
  const options = parents.flatMap(holdings);
  const control = html`
    <select aria-label="Hold another process" onChange=${(event) => hold(event.target.value)}
      value=${held}>
      <option value="">As things stand</option>
      ${options}
    </select>
  `;
  const show = (forecast) => html`
    <p>${forecast.summary}</p>
    ${stateChart(forecast, hues(process.states)) ?? bandChart(forecast)}
  `;
  return html`
    <${Section} title="What comes next" control=${isLive && options.length > 0 && control}>
      <${Answer} reply=${reply} show=${show} />
    <//>
  `;
}

/** A process that drifts has bands with no typical values, and cannot be held in those. */
const holdings = ({ id, states }) =>
  states
    .filter(({ values }) => Object.keys(values).length)
    .map(
      ({ label, meaning }) =>
        html`<option value="${id}=${label}">If ${id}: ${stateName(label, meaning)}</option>`,
    );

/** The states' probabilities, stacked. Null for a process that has no states. */
function stateChart({ times, states }, hueOf) {
  const labels = Object.keys(states);
  if (!labels.length) return null;
  const xs = times.map(Date.parse);
  const sumOf = (some) => xs.map((_, at) => some.reduce((sum, one) => sum + states[one][at], 0));
  const draw = ({ x, y }) =>
    labels.map((label, index) => {
      const [floor, roof] = [index, index + 1].map((end) => sumOf(labels.slice(0, end)).map(y));
      const outline = bandPath(xs.map(x), floor, roof);
      return html`<path class="layer tinted" style=${tint(hueOf.get(label))} d=${outline} />`;
    });
  const readout = (step) => {
    const likeliest = labels.reduce((a, b) => (states[b][step] > states[a][step] ? b : a));
    return `${likeliest} ${percent(states[likeliest][step])} at ${exactClock(xs[step])}`;
  };
  const axes = { xs, xTicks: timeTicks(xs), ys: [0, 1], yTicks: SHARES };
  return html`<${Chart} title="Chance of each state" ...${{ ...axes, draw, readout }} />`;
}

/** The range of the first sensor that has one. */
function bandChart({ times, readings }) {
  const [sensor, band] = Object.entries(readings)[0] ?? [];
  if (!band) return null;
  const [xs, ys] = [times.map(Date.parse), [...band.low, ...band.high]];
  const draw = ({ x, y }) => html`
    <path class="band" d=${bandPath(xs.map(x), band.low.map(y), band.high.map(y))} />
    <path class="line" d=${linePath(xs.map(x), band.median.map(y))} />
  `;
  const readout = (step) =>
    `${[band.low[step], band.high[step]].map(roughly(ys)).join(" to ")} at ${exactClock(xs[step])}`;
  return html`<${Chart} title=${sensor} xTicks=${timeTicks(xs)} ...${{ xs, ys, draw, readout }} />`;
}
