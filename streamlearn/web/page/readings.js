// A process's latest readings, one chart a sensor, with its states shaded behind them.

import { useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { Chart, gutterFor, upright } from "page/chart";
import { byName, duration, exactClock, number } from "page/format";
import { extent, linearTicks, linePath, timeTicks } from "page/geometry";
import { html } from "page/html";
import { States } from "page/mentions";
import { Answer, Choice, note, Section } from "page/parts";
import { hues, tint } from "page/plant";

const SPANS_IN_STEPS = [60, 300, 1_440];
const CHARTS_AT_FIRST = 4;
const MOST_WORD_LABELS = 6;

/** `marked` is a time to draw a line at. `onPick` is given the time that is clicked. */
export function Readings({ process, stepS, marked, onPick }) {
  const [steps, setSteps] = useState(SPANS_IN_STEPS[1]);
  const reply = useAnswer("recent", { process, steps: isLive && steps }, 5);
  const spans = SPANS_IN_STEPS.map((span) => [span, duration(span * stepS)]);
  const control = html`
    <${Choice} label="Last" options=${spans} value=${steps} onChange=${setSteps} />
  `;
  const show = (recent) => html`<${Charts} ...${{ recent, marked, onPick }} />`;
  return html`
    <${Section} title="Readings" control=${isLive && control}>
      <${Answer} reply=${reply} show=${show} />
    <//>
  `;
}

function Charts({ recent: { times, sensors, spells, states }, marked, onPick }) {
  const [limit, setLimit] = useState(CHARTS_AT_FIRST);
  if (!times.length) return note("There are no readings yet.");
  const [xs, mark, hueOf] = [times.map(Date.parse), Date.parse(marked), hues(states)];
  const names = Object.keys(sensors);
  const series = names.slice(0, limit).map((name) => ({ name, ...levelsOf(sensors[name]) }));
  const shared = {
    xs,
    xTicks: timeTicks(xs),
    gutter: gutterFor(series.flatMap(({ yTicks }) => yTicks)),
    onPick: onPick && ((index) => onPick(times[index])),
  };

  function chart({ name, ys, yTicks, stepped }) {
    const draw = (plot) => html`
      ${spells.map((spell) => shade(spell, hueOf.get(spell.state), plot))}
      <path class="reading" d=${linePath(xs.map(plot.x), ys.map(plot.y), stepped)} />
      ${mark >= xs[0] && mark <= xs.at(-1) && upright("mark", plot.x(mark), plot)}
    `;
    const readout = (index) => {
      const last = sensors[name].findLastIndex((value, step) => step <= index && value !== null);
      return last < 0 ? "no reading" : `${spoken(sensors[name][last])} at ${exactClock(xs[last])}`;
    };
    const own = { key: name, title: name, ys, yTicks, draw, readout };
    return html`<${Chart} ...${shared} ...${own} />`;
  }
  const showAll = html`
    <button class="more" onClick=${() => setLimit(Infinity)}>All ${names.length} sensors</button>
  `;

  return html`
    ${series.map(chart)}
    ${names.length > limit && showAll}
    ${spells.length > 0 && html`<${States} states=${states} />`}
  `;
}

/** Numbers are drawn as they are, and each word at a level of its own. */
function levelsOf(values) {
  const words = [...new Set(values.filter((value) => typeof value === "string"))].sort(byName);
  if (!words.length) return { ys: values, yTicks: linearTicks(...extent(values), 3) };
  const ys = values.map((value) => (words.includes(value) ? words.indexOf(value) : null));
  const labelled = words.length <= MOST_WORD_LABELS ? words : [];
  return { ys, yTicks: labelled.map((text, value) => ({ value, text })), stepped: true };
}

function shade({ start, end }, hue, { x, right, top, bottom }) {
  const [from, to] = [start, end].map((time) => Math.min(x(Date.parse(time)), right));
  const box = { x: from, y: top, width: to - from, height: bottom - top };
  return html`<rect class="spell tinted" style=${tint(hue)} ...${box} />`;
}

const spoken = (value) => (typeof value === "number" ? number(value) : value);
