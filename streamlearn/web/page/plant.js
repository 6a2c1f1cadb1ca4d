// The graph, the live states and the alerts, joined up for the views.

import { byName, count } from "page/format";

const LOWEST_HUE = 258;
const HIGHEST_HUE = 58;
const DRIFT_HUES = new Map([
  ["low", LOWEST_HUE],
  ["normal", (LOWEST_HUE + HIGHEST_HUE) / 2],
  ["high", HIGHEST_HUE],
]);

/** False for a graph of independent samples, which has no delays and no live states. */
export const isTimed = (graph) => graph.graph.step_s !== null;

export const edgeKey = ({ source, target }) => JSON.stringify([source, target]);

/** Each process by name, with its `state` now, that state's `hue`, and its active `alerts`. */
export function describeProcesses(graph, states, alerts) {
  const now = new Map(states.map((state) => [state.process, state]));
  const nodes = graph.nodes.toSorted((a, b) => byName(a.id, b.id));
  return new Map(
    nodes.map((node) => {
      const state = now.get(node.id);
      const own = alerts.filter((alert) => alert.process === node.id);
      return [node.id, { ...node, state, hue: hues(node.states).get(state?.state), alerts: own }];
    }),
  );
}

/** By label, from blue for the state with the lowest readings to orange for the highest. */
export function hues(states) {
  if (!states.length) return DRIFT_HUES;
  const inOrder = (values) =>
    Object.keys(values)
      .sort()
      .map((sensor) => values[sensor]);
  const level = (state) => inOrder(state.values).find(Number.isFinite) ?? 0;
  const step = (HIGHEST_HUE - LOWEST_HUE) / Math.max(1, states.length - 1);
  const ranked = states.toSorted((a, b) => level(a) - level(b));
  return new Map(ranked.map((state, rank) => [state.label, LOWEST_HUE + rank * step]));
}

/** The style that gives an element of class "tinted" a state's colour. */
export const tint = (hue) => (hue === undefined ? { "--chroma": "0" } : { "--hue": `${hue}` });

/** A label such as "s2" says less than the readings that it stands for. */
export const stateName = (label, meaning) => (/^s\d+$/.test(label) && meaning) || label;

export function caption({ state, status, states }) {
  if (state && !states.length) return `${state.state}: ${state.meaning}`;
  if (state) return stateName(state.state, state.meaning);
  if (status === "learning") return "too little data so far";
  if (status === "constant") return "constant";
  return states.length ? count(states.length, "state") : "drifts, with no states";
}

/** The alerts that have begun and not ended, newest first. */
export function activeAlerts(alerts) {
  const latest = new Map(alerts.map((a) => [JSON.stringify([a.kind, a.process, a.source]), a]));
  const active = [...latest.values()].filter((alert) => alert.active);
  return active.sort((a, b) => new Date(b.time) - new Date(a.time));
}

/** The names of the processes that are at most `reach` edges from `centre`, either way. */
export function neighbourhood(edges, centre, reach) {
  const found = new Set(centre);
  for (let away = 0; away < reach; away++) {
    const size = found.size;
    const touching = edges.filter((edge) => found.has(edge.source) || found.has(edge.target));
    for (const edge of touching) found.add(edge.source).add(edge.target);
    if (found.size === size) break;
  }
  return found;
}

export const edgesAmong = (edges, names) =>
  edges.filter((edge) => names.has(edge.source) && names.has(edge.target));

/** Those whose name or a sensor's holds `query`, the closest first. */
export function search(processes, query) {
  const wanted = query.trim().toLowerCase();
  const rank = ({ id, sensors }) => {
    const name = id.toLowerCase();
    const inSensor = sensors.some((sensor) => sensor.toLowerCase().includes(wanted));
    const tests = [name === wanted, name.startsWith(wanted), name.includes(wanted), inSensor];
    return tests.indexOf(true);
  };
  const found = [...processes.values()].filter((process) => rank(process) >= 0);
  return found.sort((a, b) => rank(a) - rank(b));
}
