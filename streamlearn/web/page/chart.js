// The frame of a small SVG chart: its scales, its axes, and the value under the pointer.

import { useLayoutEffect, useRef, useState } from "preact-hooks";
import { extent, linearTicks, scale } from "page/geometry";
import { html } from "page/html";

const CHARACTER_WIDTH = 6.4;
const LONGEST_LABEL = 12;

/**
 * `xs` ascend, and the vertical axis holds all the `ys`. `draw` is given the scales and the edges
 * of the plot. `readout` and `onPick` are given an index into `xs`.
 */
export function Chart({ title, height = 104, xs, xTicks, ys, draw, readout, onPick, ...axis }) {
  const [frame, width] = useWidth();
  const [pointed, point] = useState(Infinity);
  const [low, high] = extent(ys);
  const { yTicks = linearTicks(low, high, height / 40), gutter = gutterFor(yTicks) } = axis;
  const plot = { left: gutter, right: width - 1, top: 4, bottom: height - 20 };
  const x = scale(xs[0], xs.at(-1), plot.left, plot.right);
  const y = scale(low, high, plot.bottom, plot.top);

  function nearest(event) {
    const across = event.clientX - frame.current.getBoundingClientRect().left;
    const distance = (index) => Math.abs(x(xs[index]) - across);
    return [...xs.keys()].reduce((a, b) => (distance(b) < distance(a) ? b : a));
  }
  const yTick = ({ value, text }) => html`
    <path class="grid" d="M${plot.left} ${y(value)}H${plot.right}" />
    <text class="y" x=${plot.left - 6} y=${y(value)}>${shortened(text)}</text>
  `;
  const xTick = ({ value, text }) =>
    x(value) + (text.length * CHARACTER_WIDTH) / 2 < width &&
    html`<text class="x" x=${x(value)} y=${height - 4}>${text}</text>`;

  return html`
    <figure class="chart" ref=${frame}>
      <figcaption>
        <span class="grow">${title}</span>
        <span class="muted clipped">${readout(Math.min(pointed, xs.length - 1))}</span>
      </figcaption>
      <svg height=${height} role="img" aria-label=${title} data-pickable=${Boolean(onPick)}
        onPointerMove=${(event) => point(nearest(event))} onPointerLeave=${() => point(Infinity)}
        onClick=${(event) => onPick?.(nearest(event))}>
        ${yTicks.map(yTick)}
        ${xTicks.map(xTick)}
        ${draw({ x, y, ...plot })}
        ${pointed < xs.length && upright("rule", x(xs[pointed]), plot)}
      </svg>
    </figure>
  `;
}

export const upright = (kind, across, { top, bottom }) =>
  html`<path class=${kind} d="M${across} ${top}V${bottom}" />`;

/** The room that the labels of a vertical axis need. */
export const gutterFor = (ticks) =>
  8 + CHARACTER_WIDTH * Math.max(2, ...ticks.map(({ text }) => shortened(text).length));

const shortened = (text) =>
  text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;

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
