// The arithmetic of charts: scales, ticks and paths. A missing value is null.

import { clock, day, exactClock, number, unitOf } from "page/format";

const DAY_S = 86_400;
const TIME_STEPS_S = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600];
const TICKS_ACROSS = 5;
const MOST_TICKS = 20;
const LONG_GAP = 6; // times a sensor's usual one

/** With a little room above and below, even for a value that never changes. */
export function extent(values) {
  const known = values.filter(Number.isFinite);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  const room = 0.08 * (high - low || Math.abs(high) || 1);
  return [low - room, high + room];
}

export const scale = (from, to, start, end) => (value) =>
  value === null ? null : start + ((value - from) / (to - from || 1)) * (end - start);

/** About `wanted` round values. */
export function linearTicks(low, high, wanted) {
  const rough = (high - low) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.75 * rough);
  return multiples(step, low, high).map((value) => ({ value, text: number(value) }));
}

export function delayTicks(firstS, lastS) {
  const [unit, size] = unitOf(lastS / 2.5);
  return linearTicks(firstS / size, lastS / size, TICKS_ACROSS).map(({ value, text }) => ({
    value: value * size,
    text: value ? `${text} ${unit}` : text,
  }));
}

/** Round times of the local day, among `times` in milliseconds. */
export function timeTicks(times) {
  const [first, last] = [times[0], times.at(-1)];
  const roughS = (last - first) / 1000 / TICKS_ACROSS;
  const stepS = TIME_STEPS_S.find((step) => step >= roughS) ?? Math.ceil(roughS / DAY_S) * DAY_S;
  const offset = new Date(last).getTimezoneOffset() * 60_000;
  return multiples(1000 * stepS, first - offset, last - offset).map((local) => {
    const format = local % (1000 * DAY_S) === 0 ? day : stepS < 60 ? exactClock : clock;
    return { value: local + offset, text: format(local + offset) };
  });
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, MOST_TICKS);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/**
 * It joins the values of a sensor that skips steps, and breaks at a gap that is long even for that
 * sensor. With `stepped`, each value holds until the next.
 */
export function linePath(xs, ys, stepped = false) {
  const known = [...ys.keys()].filter((index) => ys[index] !== null);
  const gaps = known.slice(1).map((index, rank) => xs[index] - xs[known[rank]]);
  const usualGap = gaps.toSorted((a, b) => a - b)[Math.floor(gaps.length / 2)];
  const piece = (index, rank) => {
    const [x, y] = [xs[index], ys[index]];
    if (rank === 0 || gaps[rank - 1] > LONG_GAP * usualGap) return `M${x} ${y}h0`;
    return stepped ? `H${x}V${y}` : `L${x} ${y}`;
  };
  return known.map(piece).join("");
}

export function bandPath(xs, lows, highs) {
  const points = (ys) => ys.map((y, index) => `${xs[index]} ${y}`);
  return `M${[...points(highs), ...points(lows).reverse()].join("L")}Z`;
}
