// The graph: which part of it is shown, its cards, and the controls around it.

import { useLayoutEffect, useMemo, useRef, useState } from "preact-hooks";
import { Card } from "page/card";
import { Drawing } from "page/drawing";
import { html } from "page/html";
import { Choice, IconButton } from "page/parts";
import { Placement } from "page/placement";
import { edgesAmong, neighbourhood } from "page/plant";

const MOST_SHOWN_WHOLE = 30;
const REACHES = [1, 2, 3, Infinity].map((reach) => [reach, reach < Infinity ? reach : "All"]);
const KEYS = new Map([
  ["ArrowLeft", (drawing) => drawing.panBy(60, 0)],
  ["ArrowRight", (drawing) => drawing.panBy(-60, 0)],
  ["ArrowUp", (drawing) => drawing.panBy(0, 60)],
  ["ArrowDown", (drawing) => drawing.panBy(0, -60)],
  ["+", (drawing) => drawing.zoomBy(1.3)],
  ["=", (drawing) => drawing.zoomBy(1.3)],
  ["-", (drawing) => drawing.zoomBy(1 / 1.3)],
  ["0", (drawing) => drawing.fit()],
]);
const HELP = "Graph. The arrow keys move it, plus and minus zoom, and zero fits it.";
const phone = matchMedia("(max-width: 720px)");

/** `chosen` names the selected process, or the selected edge's ends. `found` is the search's. */
export function Stage({ graph, processes, chosen, found, theme }) {
  const [wantedReach, setReach] = useState();
  const reach = wantedReach ?? usualReach(processes.size);
  const narrowed = chosen.length > 0 && reach < Infinity && !found;
  const part = narrowed ? JSON.stringify([chosen, reach]) : null;
  const shown = useMemo(() => {
    const names = narrowed ? neighbourhood(graph.edges, chosen, reach) : new Set(processes.keys());
    return { names: [...names], edges: edgesAmong(graph.edges, names) };
  }, [graph, part]);

  const fading = chosen.length > 0 && !narrowed;
  const near = neighbourhood(graph.edges, chosen, chosen.length === 1 ? 1 : 0);
  const lit = found ?? (fading ? near : processes);
  const edgeClasses = (edge) => ({
    chosen: isChosen(edge, chosen),
    broken: processes.get(edge.target).alerts.some((alert) => alert.source === edge.source),
    faded: found || (fading && !isChosen(edge, chosen)),
  });

  const { canvas, layer, drawing, positions, tidy } = useDrawing(shown, part);
  useLayoutEffect(() => drawing.current.restyle(), [theme]);
  useLayoutEffect(() => drawing.current.reveal(chosen), [JSON.stringify(chosen)]);
  useLayoutEffect(() => drawing.current.classify(edgeClasses));

  const press = (key) => KEYS.get(key)(drawing.current);
  function onKeyDown(event) {
    if (!KEYS.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(event.key);
  }
  const card = (name) =>
    positions.has(name) &&
    html`
      <${Card} key=${name} process=${processes.get(name)} position=${positions.get(name)}
        chosen=${chosen.includes(name)} faded=${!lit.has(name)} />
    `;
  const reachControl = html`
    <div class="reach">
      <${Choice} label="Edges away" options=${REACHES} value=${reach} onChange=${setReach} />
      <span class="muted">${shown.names.length} of ${processes.size} shown</span>
    </div>
  `;

  return html`
    <section class="stage" aria-label="Influence graph">
      <div class="view" tabindex="0" role="application" aria-label=${HELP} onKeyDown=${onKeyDown}>
        <div class="canvas" ref=${canvas}></div>
        <div class="cards" ref=${layer} aria-hidden="true">${shown.names.map(card)}</div>
      </div>
      <footer>
        ${chosen.length ? reachControl : html`<${Legend} />`}
        <div class="tools">
          <${IconButton} icon="minus" label="Zoom out" onClick=${() => press("-")} />
          <${IconButton} icon="plus" label="Zoom in" onClick=${() => press("+")} />
          <${IconButton} icon="fit" label="Fit the graph" onClick=${() => press("0")} />
          <${IconButton} icon="tidy" label="Arrange again" onClick=${tidy} />
        </div>
      </footer>
    </section>
  `;
}

/** Where the whole graph is too small to read, a selection opens its neighbourhood. */
function usualReach(size) {
  if (phone.matches) return 1;
  return size > MOST_SHOWN_WHOLE ? 2 : Infinity;
}

/** Whether this is the selected edge, or one of the selected process's. */
const isChosen = ({ source, target }, [first, second]) =>
  second ? source === first && target === second : source === first || target === first;

/** Each `part` has a placement of its own, so the whole graph is found as it was left. */
function useDrawing(shown, part) {
  const [canvas, layer, drawing, inUse] = [useRef(), useRef(), useRef(), useRef()];
  const [tidyings, setTidyings] = useState(0);
  const whole = useRef(new Placement());
  const placement = useMemo(() => (part ? new Placement() : whole.current), [part, tidyings]);
  const [positions, setPositions] = useState(new Map());

  useLayoutEffect(() => {
    drawing.current = new Drawing(canvas.current, layer.current, (name, position) => {
      inUse.current.drag(name, position);
      setPositions(new Map(inUse.current.positions));
    });
    return () => drawing.current.destroy();
  }, []);

  useLayoutEffect(() => {
    const anew = placement.update(shown.names, shown.edges, drawing.current.frame);
    drawing.current.show(placement.positions, shown.edges);
    if (anew || placement !== inUse.current) drawing.current.fit();
    inUse.current = placement;
    setPositions(new Map(placement.positions));
  }, [shown, placement]);

  function tidy() {
    if (!part) whole.current = new Placement();
    setTidyings(tidyings + 1);
  }
  return { canvas, layer, drawing, positions, tidy };
}

const Legend = () => html`
  <ul class="legend">
    <li><i class="ramp"></i>low to high state</li>
    <li><i class="line"></i>thicker is stronger</li>
    <li><i class="line dashed"></i>direction unknown</li>
  </ul>
`;
