// Before the first graph: what has arrived, and what is still needed.

import { useAnswer } from "page/answers";
import { byName, count, duration } from "page/format";
import { html } from "page/html";
import { Answer, Bar, Figures, Rows } from "page/parts";

export const Waiting = () =>
  html`<main class="waiting">
    <div>
      <h2>Waiting for the first graph</h2>
      <${Answer} reply=${useAnswer("progress")}>${showProgress}<//>
    </div>
  </main>`;

function showProgress({ summary, readings, step_s, steps_needed, processes }) {
  const figures = {
    Readings: readings,
    Processes: processes.length,
    Step: step_s ? duration(step_s) : "not yet known",
  };
  const row = ({ process, sensors, steps }) =>
    html`<div class="row">
      <span class="grow"><b>${process}</b><small>${sensors.join(", ")}</small></span>
      <span class="muted"
        >${steps < steps_needed ? `${steps} of ${count(steps_needed, "step")}` : "enough"}</span
      >
      <${Bar} share=${Math.min(1, steps / steps_needed)} />
    </div>`;
  return html`<p class="lead">${summary}</p>
    <${Figures} figures=${figures} />
    <${Rows} items=${processes.toSorted((a, b) => byName(a.process, b.process))}>${row}<//>`;
}
