// Controls and other small pieces that the views share.

import { useState } from "preact-hooks";
import { moment, percent } from "page/format";
import { html } from "page/html";
import { tint } from "page/plant";

const ROWS_AT_ONCE = 40;
const ICONS = {
  back: "M10 3 5 8l5 5",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  minus: "M3 8h10",
  plus: "M3 8h10M8 3v10",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0ZM10.5 10.5 14 14",
  theme: "M13.5 9.5a5.7 5.7 0 1 1-7-7 5.5 5.5 0 0 0 7 7Z",
  tidy: "M6 2h4v3H6ZM2 11h4v3H2ZM10 11h4v3h-4ZM8 5v3M4 11V8h8v3",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

export const IconButton = ({ icon, label, onClick }) => html`
  <button class="plain" title=${label} aria-label=${label} onClick=${onClick}>
    <${Icon} name=${icon} />
  </button>
`;

/** A button for each of the `options`, which map a value to its text. */
export const Buttons = ({ options, value, onChange }) =>
  [...options].map(([option, text]) => {
    const choose = () => onChange(option);
    return html`<button aria-pressed=${option === value} onClick=${choose}>${text}</button>`;
  });

export const Choice = ({ label, ...buttons }) => html`
  <div class="choice" role="group" aria-label=${label}>
    <span class="muted">${label}</span>
    <div><${Buttons} ...${buttons} /></div>
  </div>
`;

export const Section = ({ title, control, children }) => html`
  <section>
    <header><h3>${title}</h3>${control}</header>
    ${children}
  </section>
`;

export const note = (text) => html`<p class="muted">${text}</p>`;

/** What `show` makes of a reply's answer, or else why there is none. */
export function Answer({ reply: { answer, error, lost }, show }) {
  if (answer) return show(answer);
  return note(error ?? (lost ? "The service does not answer." : "Asking…"));
}

/** A list that starts short, however many `items` it has. */
export function Rows({ items, row, empty, atFirst = ROWS_AT_ONCE }) {
  const [limit, setLimit] = useState(atFirst);
  if (!items.length) return note(empty);
  const left = items.length - limit;
  const extend = () => setLimit(2 * Math.max(limit, ROWS_AT_ONCE));
  return html`
    <ul>${items.slice(0, limit).map((item) => html`<li>${row(item)}</li>`)}</ul>
    ${left > 0 && html`<button class="more" onClick=${extend}>Show more (${left} left)</button>`}
  `;
}

export function Figures({ figures }) {
  const figure = ([name, value]) =>
    html`<div><dt>${name}</dt><dd>${value.toLocaleString("en")}</dd></div>`;
  return html`<dl class="figures">${Object.entries(figures).map(figure)}</dl>`;
}

export const Time = ({ at }) => html`<time datetime=${at} title=${at}>${moment(at)}</time>`;

export const Dot = ({ hue }) => html`<i class="dot tinted" style=${tint(hue)}></i>`;

export const Bar = ({ share }) =>
  html`<span class="bar"><i style=${{ width: `${100 * share}%` }}></i></span>`;

export const Meter = ({ share, label }) =>
  html`<span class="meter" title=${label}><${Bar} share=${share} />${percent(share)}</span>`;
