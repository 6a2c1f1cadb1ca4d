// Arranges a graph from scratch: each connected group by itself, and then the groups side by side.

import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import dagre from "dagre";
import { edgesAmong, neighbourhood } from "page/plant";

export const CARD = { width: 168, height: 50 };
export const CELL = { width: CARD.width + 24, height: CARD.height + 24 };

const MOST_IN_LAYERS = 120; // Processes and edges together. Beyond it, layers are slow and sprawl.
const READABLE_ZOOM = 0.4;
const GROUP_GAP = 48;
const SQUASH = 1.8; // Cards are wide, so forces act on a plane that is flattened afterwards.

/** Each process's centre by name, arranged to suit a `frame` of that width and height. */
export function arrange(names, edges, frame) {
  const groups = connectedGroups(names, edges);
  const linked = groups.filter((group) => group.size > 1);
  const alone = groups.filter((group) => group.size === 1).flatMap((group) => [...group]);
  const choices = linked.map((group) => shapesOf([...group], edgesAmong(edges, group), frame));

  // The largest group may lie either way, and so may all the others together.
  const candidates = [0, -1].flatMap((largest) =>
    [0, -1].map((other) => choices.map((shapes, rank) => shapes.at(rank ? other : largest))),
  );
  const packings = candidates.flatMap((blocks) =>
    shelfWidths(blocks, alone, frame).map((width) => pack(blocks, alone, width)),
  );
  const isLarger = (one, other) => zoomToFit(one, frame) > zoomToFit(other, frame);
  return packings.reduce((best, next) => (isLarger(next, best) ? next : best)).positions;
}

const zoomToFit = ({ width, height }, frame) =>
  Math.min(frame.width / width, frame.height / height, 1);

function connectedGroups(names, edges) {
  const groups = [];
  for (const name of names) {
    if (!groups.some((group) => group.has(name))) {
      groups.push(neighbourhood(edges, [name], Infinity));
    }
  }
  return groups.sort((a, b) => b.size - a.size);
}

/** Layers show the flow of influence best, unless they are too long to read, as around a hub. */
function shapesOf(names, edges, frame) {
  if (names.length + edges.length > MOST_IN_LAYERS) return [byForces(names, edges, frame)];
  const layered = [inLayers(names, edges, "LR"), inLayers(names, edges, "TB")];
  const zoom = Math.max(...layered.map((shape) => zoomToFit(shape, frame)));
  if (zoom >= READABLE_ZOOM) return layered;
  const forced = byForces(names, edges, frame);
  return zoomToFit(forced, frame) > 1.4 * zoom ? [forced] : layered;
}

function inLayers(names, edges, direction) {
  const graph = new dagre.graphlib.Graph();
  const ranksep = direction === "LR" ? 92 : 68;
  graph.setGraph({ rankdir: direction, ranksep, nodesep: 26, edgesep: 12 });
  // dagre keeps nodes in plain objects, where a name such as "constructor" is already taken.
  const key = (name) => `${names.indexOf(name)}`;
  for (const name of names) graph.setNode(key(name), { ...CARD });
  for (const edge of edges) graph.setEdge(key(edge.source), key(edge.target), {});
  dagre.layout(graph);
  return block(names.map((name) => [name, graph.node(key(name))]));
}

function byForces(names, edges, frame) {
  const nodes = names.map((id) => ({ id }));
  const links = forceLink(edges.map(({ source, target }) => ({ source, target })));
  const tallness = (SQUASH * frame.height) / frame.width;
  forceSimulation(nodes)
    .force("links", links.id((node) => node.id).distance(CELL.width))
    .force("apart", forceManyBody().strength(-1_500))
    .force("across", forceX().strength(0.02 * tallness))
    .force("down", forceY().strength(0.02 / tallness))
    .stop()
    .tick(120)
    .force("cards", forceCollide(CELL.width * 0.66).iterations(2))
    .tick(120);
  return block(nodes.map(({ id, x, y }) => [id, { x, y: y / SQUASH }]));
}

/** Cards moved so that the corner of the room that they take is at zero. */
function block(cards) {
  const xs = cards.map(([, { x }]) => x);
  const ys = cards.map(([, { y }]) => y);
  const left = Math.min(...xs) - CELL.width / 2;
  const top = Math.min(...ys) - CELL.height / 2;
  return {
    positions: moved(cards, -left, -top),
    width: Math.max(...xs) - left + CELL.width / 2,
    height: Math.max(...ys) - top + CELL.height / 2,
  };
}

const moved = (cards, right, down) =>
  new Map([...cards].map(([name, { x, y }]) => [name, { x: x + right, y: y + down }]));

/** Widths around the one that would give the packing the frame's own shape. */
function shelfWidths(blocks, alone, frame) {
  const cells = alone.length * CELL.width * CELL.height;
  const area = blocks.reduce((sum, { width, height }) => sum + width * height, cells);
  const ideal = Math.sqrt((area * frame.width) / frame.height);
  const widest = Math.max(CELL.width, ...blocks.map(({ width }) => width));
  return [1.2, 1, 1.1, 1.35, 1.5, 0.8].map((factor) => Math.max(widest, factor * ideal));
}

/** Blocks on shelves, tallest first, above a grid of the processes that have no edge. */
function pack(blocks, alone, width) {
  const cards = [];
  let [left, top, bottom] = [0, 0, 0];
  for (const next of blocks.toSorted((a, b) => b.height - a.height)) {
    if (left + next.width > width) [left, top] = [0, bottom];
    cards.push(...moved(next.positions, left, top));
    left += next.width + GROUP_GAP;
    bottom = Math.max(bottom, top + next.height + GROUP_GAP);
  }
  const columns = Math.floor(width / CELL.width);
  alone.forEach((name, index) => {
    const [column, row] = [index % columns, Math.floor(index / columns)];
    cards.push([name, { x: (column + 0.5) * CELL.width, y: bottom + (row + 0.5) * CELL.height }]);
  });
  return block(cards);
}
