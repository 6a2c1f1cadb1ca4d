// How a process, a state, an edge or an alert appears wherever it is named or listed.

import { delay } from "page/format";
import { html } from "page/html";
import { Dot, Meter, Rows, Time } from "page/parts";
import { caption, hues } from "page/plant";
import { edgeLink, processLink } from "page/selection";

/** A name that wraps after a dot, slash or underscore, if it must. */
export const breakable = (name) =>
  html`<bdi>${name.split(/(?<=[./_])/).map((part) => [part, html`<wbr />`])}</bdi>`;

export const linkedName = (name) => html`<a href=${processLink(name)}>${breakable(name)}</a>`;

export const processSummary = (process) => html`
  <${Dot} hue=${process.hue} />
  <b class="grow">${breakable(process.id)}</b>
  <span class="muted clipped">${caption(process)}</span>
`;

export function States({ states }) {
  const hueOf = hues(states);
  const row = ({ label, meaning, share }) => html`
    <li class="row">
      <${Dot} hue=${hueOf.get(label)} />
      <span class="grow"><b>${label}</b> <span class="muted">${meaning}</span></span>
      <${Meter} share=${share} label="Share of the time" />
    </li>
  `;
  return html`<ul class="compact">${states.map(row)}</ul>`;
}

export const edgeName = ({ source, target, directed }, name = breakable) =>
  html`${name(source)} ${directed ? "→" : "—"} ${name(target)}`;

/** The strongest first. Edges that are not `timed` have no delay to show. */
export function Edges({ edges, timed = true, empty }) {
  const row = (edge) => html`
    <a class="row" href=${edgeLink(edge)}>
      <b class="grow">${edgeName(edge)}</b>
      ${timed && html`<span class="muted">${delay(edge.delay_s)}</span>`}
      <${Meter} share=${edge.strength} label="Strength" />
    </a>
  `;
  const items = edges.toSorted((a, b) => b.strength - a.strength);
  return html`<${Rows} items=${items} row=${row} empty=${empty} />`;
}

export const alertBox = ({ process, summary, time }) => html`
  <a class="alert" href=${processLink(process)}>
    ${summary}
    <small>Since <${Time} at=${time} /></small>
  </a>
`;
