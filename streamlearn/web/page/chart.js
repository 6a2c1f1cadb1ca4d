// The frame of a small SVG chart: its scales, its axes, and the value under the pointer.

import { useLayoutEffect, useRef, useState } from "preact-hooks";
import { clock, day, exactClock, number } from "page/format";
import { html } from "page/html";

const CHARACTER_WIDTH = 6.4;
const LONGEST_LABEL = 12;
const TIME_STEPS_S = [
  1, 5, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 7_200, 10_800, 21_600, 43_200,
];
const DAY_S = 86_400;

/**
 * `xs` ascend, and the vertical axis holds all the `ys`. `draw` is given the scales and the edges of
 * the plot. `readout` and `onPick` are given an index into `xs`.
 */
export function Chart({ title, height, xs, xTicks, ys, yTicks, gutter, draw, readout, onPick }) {
  const [frame, width] = useWidth();
  const [pointed, point] = useState(null);
  const [low, high] = extent(ys);
  yTicks ??= linearTicks(low, high, height / 40);
  const plot = { left: gutter ?? gutterFor(yTicks), right: width - 1, top: 4, bottom: height - 20 };
  const x = scale(xs[0], xs.at(-1), plot.left, plot.right);
  const y = scale(low, high, plot.bottom, plot.top);

  function nearest(event) {
    const across = event.clientX - frame.current.getBoundingClientRect().left;
    const distance = (index) => Math.abs(x(xs[index]) - across);
    return xs.reduce((best, _, index) => (distance(index) < distance(best) ? index : best), 0);
  }
  const shown = pointed !== null && pointed < xs.length;
  const fits = ({ value, text }) => x(value) + (text.length * CHARACTER_WIDTH) / 2 < width;

  return html`<figure class="chart" ref=${frame}>
    <figcaption>
      <span class="grow">${title}</span
      ><span class="muted">${readout(shown ? pointed : xs.length - 1)}</span>
    </figcaption>
    <svg
      height=${height}
      role="img"
      aria-label=${title}
      data-pickable=${Boolean(onPick)}
      onPointerMove=${(event) => point(nearest(event))}
      onPointerLeave=${() => point(null)}
      onClick=${(event) => onPick?.(nearest(event))}
    >
      ${yTicks.map(
        ({ value, text }) =>
          html`<path class="grid" d="M${plot.left} ${y(value)}H${plot.right}" />
            <text class="y" x=${plot.left - 6} y=${y(value)}>${shortened(text)}</text>`,
      )}
      ${xTicks.filter(fits).map(({ value, text }) => html`<text class="x" x=${x(value)} y=${height - 4}>${text}</text>`)}
      ${draw({ x, y, ...plot })}
      ${shown && html`<path class="rule" d="M${x(xs[pointed])} ${plot.top}V${plot.bottom}" />`}
    </svg>
  </figure>`;
}

function useWidth() {
  const element = useRef();
  const [width, setWidth] = useState(320);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, width];
}

/** With a little room above and below, even for a value that never changes. */
export function extent(values) {
  const known = values.filter(Number.isFinite);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  const room = 0.08 * (high - low || Math.abs(high) || 1);
  return [low - room, high + room];
}

/** Missing values stay missing. */
const scale = (from, to, start, end) => (value) =>
  value === null ? null : start + ((value - from) / (to - from || 1)) * (end - start);

const shortened = (text) =>
  text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;

export const gutterFor = (ticks) =>
  8 + CHARACTER_WIDTH * Math.max(2, ...ticks.map(({ text }) => shortened(text).length));

/** At most about `most` round values. */
export function linearTicks(low, high, most) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.75 * rough);
  return multiples(step, low, high).map((value) => ({ value, text: number(value) }));
}

/** Round times of the local day, between two in milliseconds. */
export function timeTicks(first, last, most) {
  const roughS = (last - first) / 1000 / most;
  const stepS = TIME_STEPS_S.find((step) => step >= roughS) ?? Math.ceil(roughS / DAY_S) * DAY_S;
  const offset = new Date(last).getTimezoneOffset() * 60_000;
  return multiples(1000 * stepS, first - offset, last - offset).map((local) => {
    const format = local % (1000 * DAY_S) === 0 ? day : stepS < 60 ? exactClock : clock;
    return { value: local + offset, text: format(local + offset) };
  });
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 20);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/** Broken where a value is missing. With `stepped`, each value holds until the next. */
export function linePath(xs, ys, stepped = false) {
  const piece = (y, index) => {
    if (y === null) return "";
    if ((ys[index - 1] ?? null) === null) return `M${xs[index]} ${y}h0`;
    return stepped ? `H${xs[index]}V${y}` : `L${xs[index]} ${y}`;
  };
  return ys.map(piece).join("");
}

export function bandPath(xs, lows, highs) {
  const points = (ys) => ys.map((y, index) => `${xs[index]} ${y}`);
  return `M${[...points(highs), ...points(lows).reverse()].join("L")}Z`;
}
