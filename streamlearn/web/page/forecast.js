// What a process is likely to do next, left alone or with one of its parents held in a state.

import { useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { bandPath, Chart, linePath, timeTicks } from "page/chart";
import { exactClock, number, percent } from "page/format";
import { html } from "page/html";
import { Answer, Section } from "page/parts";
import { hues, stateName, tint } from "page/plant";

const HEIGHT = 104;
const SHARES = [0, 0.5, 1].map((value) => ({ value, text: percent(value) }));

export function Forecast({ process, parents }) {
  const [held, hold] = useState("");
  const reply = useAnswer("forecast", { process: process.id, if: held }, 10);
  const options = parents.flatMap(({ id, states }) =>
    states.map(
      ({ label, meaning }) =>
        html`<option value="${id}=${label}">If ${id}: ${stateName(label, meaning)}</option>`,
    ),
  );
  const control =
    isLive &&
    options.length > 0 &&
    html`<select
      aria-label="Hold another process"
      value=${held}
      onChange=${(event) => hold(event.target.value)}
    >
      <option value="">As things stand</option>
      ${options}
    </select>`;

  const show = (forecast) =>
    html`<p>${forecast.summary}</p>
      ${Object.keys(forecast.states).length ? stateChart(forecast, hues(process.states)) : bandChart(forecast)}`;
  return html`<${Section} title="What comes next" control=${control}
    ><${Answer} reply=${reply}>${show}<//><//
  >`;
}

function timeAxis(times) {
  const xs = times.map(Date.parse);
  return { xs, xTicks: timeTicks(xs[0], xs.at(-1), 4), height: HEIGHT };
}

/** The states' probabilities, stacked. */
function stateChart({ times, states }, hueOf) {
  const axis = timeAxis(times);
  const layers = Object.entries(states);
  const topOf = (count) =>
    times.map((_, step) =>
      layers.slice(0, count).reduce((sum, [, chances]) => sum + chances[step], 0),
    );
  const draw = ({ x, y }) =>
    layers.map(([label], index) => {
      const outline = bandPath(axis.xs.map(x), topOf(index).map(y), topOf(index + 1).map(y));
      return html`<path class="layer tinted" style=${tint(hueOf.get(label))} d=${outline} />`;
    });
  const readout = (step) => {
    const [label, chances] = layers.reduce((a, b) => (b[1][step] > a[1][step] ? b : a));
    return `${label} ${percent(chances[step])} at ${exactClock(times[step])}`;
  };
  return html`<${Chart}
    title="Chance of each state"
    ...${{ ...axis, draw, readout }}
    ys=${[0, 1]}
    yTicks=${SHARES}
  />`;
}

/** The range of the first sensor that has one. */
function bandChart({ times, readings }) {
  const [sensor, band] = Object.entries(readings)[0] ?? [];
  if (!band) return null;
  const axis = timeAxis(times);
  const draw = ({ x, y }) => html`
    <path class="band" d=${bandPath(axis.xs.map(x), band.low.map(y), band.high.map(y))} />
    <path class="line" d=${linePath(axis.xs.map(x), band.median.map(y))} />
  `;
  const readout = (step) =>
    `${number(band.low[step])} to ${number(band.high[step])} at ${exactClock(times[step])}`;
  return html`<${Chart}
    title=${sensor}
    ...${{ ...axis, draw, readout }}
    ys=${[...band.low, ...band.high]}
  />`;
}
