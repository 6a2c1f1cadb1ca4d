// The answer to "why": where a change may have begun, and the path that it took.

import { duration, exactClock } from "page/format";
import { html } from "page/html";
import { Answer, Meter, Section, Time } from "page/parts";
import { processLink } from "page/selection";

const MOST_CAUSES = 3;

/** `at` is the time asked about, or null for now. `onPick` sets it, where that can be done. */
export function Why({ reply, at, stepS, onPick }) {
  const change = reply.answer?.change;
  const goBack = () => change && onPick(new Date(Date.parse(change.time) - 1000 * stepS).toJSON());
  const control = html`
    <div class="choice">
      <div>
        <button onClick=${goBack} aria-disabled=${!change}>Earlier</button>
        <button onClick=${() => onPick(null)} aria-pressed=${at === null}>Latest</button>
      </div>
    </div>
  `;
  return html`
    <${Section} title="Why it changed" control=${onPick && control}>
      <${Answer} reply=${reply} show=${showWhy} />
    <//>
  `;
}

function showWhy({ change, causes, summary }) {
  if (!change) return html`<p>${summary}</p>`;
  return html`
    <p>${change.summary}<small><${Time} at=${change.time} /></small></p>
    ${causes.slice(0, MOST_CAUSES).map(showCause)}
  `;
}

function showCause({ process, probability, path, delays_s: delays }, rank) {
  const fromOutside = path.length > 1;
  const isCycle = process === path.at(-1).process;
  const whence = isCycle ? "It is part of a cycle" : `It began at ${process}`;
  const link = (event, index) => html`
    <li>
      <a href=${processLink(event.process)}>${event.summary}</a>
      <small>${exactClock(event.time)}${index > 0 && `, ${later(delays[index - 1])}`}</small>
    </li>
  `;
  return html`
    <details class="cause" open=${rank === 0 && fromOutside}>
      <summary class="row">
        <b class="grow">${fromOutside ? whence : "It changed by itself"}</b>
        <${Meter} share=${probability} label="Probability" />
      </summary>
      <ol class="path">${path.map(link)}</ol>
    </details>
  `;
}

const later = (seconds) => (seconds ? `${duration(seconds)} later` : "in the same step");
