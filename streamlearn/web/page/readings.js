// A process's latest readings, one chart a sensor, with its states shaded behind them.

import { useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { Chart, extent, gutterFor, linearTicks, linePath, timeTicks } from "page/chart";
import { byName, duration, moment, number } from "page/format";
import { html } from "page/html";
import { Answer, Choice, Dot, Meter, Note, Section } from "page/parts";
import { hues, tint } from "page/plant";

const SPANS = [100, 300, 1_500]; // steps
const CHARTS_AT_FIRST = 4;
const MOST_WORD_LABELS = 6;

/** `marked` is a time to draw a line at. `onPick` is given the time that is clicked. */
export function Readings({ process, stepS, marked, onPick }) {
  const [steps, setSteps] = useState(SPANS[1]);
  const reply = useAnswer("recent", { process, steps: isLive && steps }, 5);
  const spans = new Map(SPANS.map((span) => [span, duration(span * stepS)]));
  const control =
    isLive && html`<${Choice} label="Last" options=${spans} value=${steps} onChange=${setSteps} />`;
  return html`<${Section} title="Readings" control=${control}>
    <${Answer} reply=${reply}
      >${(recent) => html`<${Charts} ...${{ recent, marked, onPick }} />`}<//
    >
  <//>`;
}

function Charts({ recent, marked, onPick }) {
  const [limit, setLimit] = useState(CHARTS_AT_FIRST);
  if (!recent.times.length) return html`<${Note}>There are no readings yet.<//>`;
  const times = recent.times.map(Date.parse);
  const hueOf = hues(recent.states);
  const sensors = Object.entries(recent.sensors);
  const series = sensors
    .slice(0, limit)
    .map(([name, values]) => ({ name, values, ...axisOf(values) }));
  const shared = {
    height: 104,
    xs: times,
    xTicks: timeTicks(times[0], times.at(-1), 5),
    gutter: gutterFor(series.flatMap(({ yTicks }) => yTicks)),
    onPick: onPick && ((index) => onPick(recent.times[index])),
  };

  const chart = ({ name, values, ys, yTicks, stepped }) => {
    const draw = (plot) => html`
      ${recent.spells.map((spell) => shade(spell, hueOf.get(spell.state), plot))}
      <path class="reading" d=${linePath(times.map(plot.x), ys.map(plot.y), stepped)} />
      ${Date.parse(marked) >= times[0] && html`<path class="mark" d="M${plot.x(Date.parse(marked))} ${plot.top}V${plot.bottom}" />`}
    `;
    const readout = (index) => `${spoken(values[index])} at ${moment(times[index])}`;
    return html`<${Chart}
      key=${name}
      title=${name}
      ...${{ ...shared, ys, yTicks, draw, readout }}
    />`;
  };

  return html`${series.map(chart)}
  ${sensors.length > limit && html`<button class="more" onClick=${() => setLimit(Infinity)}>Show all ${sensors.length} sensors</button>`}
  ${recent.spells.length > 0 && html`<${States} states=${recent.states} hueOf=${hueOf} />`}`;
}

/** Words are drawn at levels of their own. */
function axisOf(values) {
  const words = [...new Set(values.filter((value) => typeof value === "string"))].sort(byName);
  if (!words.length) return { ys: values, yTicks: linearTicks(...extent(values), 3) };
  const ys = values.map((value) => (words.includes(value) ? words.indexOf(value) : null));
  const labelled = words.length <= MOST_WORD_LABELS ? words : [];
  return { ys, yTicks: labelled.map((text, value) => ({ value, text })), stepped: true };
}

function shade({ start, end }, hue, { x, left, right, top, bottom }) {
  const [from, to] = [Math.max(left, x(Date.parse(start))), Math.min(right, x(Date.parse(end)))];
  return html`<rect
    class="spell tinted"
    style=${tint(hue)}
    x=${from}
    width=${Math.max(0, to - from)}
    y=${top}
    height=${bottom - top}
  />`;
}

const spoken = (value) => (typeof value === "number" ? number(value) : (value ?? "no reading"));

export const States = ({ states, hueOf }) =>
  html`<ul class="rows compact">
    ${states.map(
      ({ label, meaning, share }) =>
        html`<li class="row">
          <${Dot} hue=${hueOf.get(label)} />
          <span class="grow"><b>${label}</b> <span class="muted">${meaning}</span></span>
          <${Meter} share=${share} label="Share of the time" />
        </li>`,
    )}
  </ul>`;
