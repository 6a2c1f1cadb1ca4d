// Before the first graph: what has arrived, and what is still needed.

import { useAnswer } from "page/answers";
import { byName, duration } from "page/format";
import { html } from "page/html";
import { Answer, Bar, Figures, Rows } from "page/parts";

export const Waiting = () => html`
  <main class="waiting">
    <div>
      <h2>Waiting for the first graph</h2>
      <${Answer} reply=${useAnswer("progress")} show=${showProgress} />
    </div>
  </main>
`;

function showProgress({ summary, readings, step_s: stepS, steps_needed: needed, processes }) {
  const figures = {
    Readings: readings,
    Processes: processes.length,
    Step: stepS ? duration(stepS) : "not yet known",
  };
  const row = ({ process, sensors, steps }) => html`
    <div class="row">
      <span class="grow"><b>${process}</b><small>${sensors.join(", ")}</small></span>
      <span class="muted">${steps < needed ? `${steps} of ${needed} steps` : "enough"}</span>
      <${Bar} share=${Math.min(1, steps / needed)} />
    </div>
  `;
  return html`
    <p class="lead">${summary}</p>
    <${Figures} figures=${figures} />
    <${Rows} items=${processes.toSorted((a, b) => byName(a.process, b.process))} row=${row} />
  `;
}
