// Keeps the layout still from one graph to the next.

import { arrange, CELL } from "page/layout";

export class Placement {
  /** Each process's centre, by name. */
  positions = new Map();
  #settled = new Set();

  /**
   * A process stays put once it has had an edge or been dragged, and the others fit in around it.
   * Only when those others are the most is everything arranged anew. Returns whether it was.
   */
  update(names, edges, frame) {
    const linked = new Set(edges.flatMap((edge) => [edge.source, edge.target]));
    const present = new Set(names);
    for (const name of this.positions.keys()) {
      if (!present.has(name)) this.#forget(name);
    }
    const due = names.filter(
      (name) => !this.positions.has(name) || (linked.has(name) && !this.#settled.has(name)),
    );
    const anew = due.length > (this.#settled.size || this.positions.size - due.length);
    if (anew) this.positions = arrange(names, edges, frame);
    else for (const name of due) this.#fitIn(name, edges);
    for (const name of linked) this.#settled.add(name);
    return anew;
  }

  drag(name, position) {
    this.positions.set(name, position);
    this.#settled.add(name);
  }

  #forget(name) {
    this.positions.delete(name);
    this.#settled.delete(name);
  }

  /** Beside its settled neighbours, or below everything if it has none. */
  #fitIn(name, edges) {
    this.positions.delete(name);
    const taken = [...this.positions.values()];
    const neighbours = edges
      .filter((edge) => edge.source === name || edge.target === name)
      .map((edge) => (edge.source === name ? edge.target : edge.source));
    const anchors = neighbours
      .filter((n) => this.#settled.has(n))
      .map((n) => this.positions.get(n));
    const wanted = anchors.length
      ? centre(anchors)
      : { x: centre(taken).x, y: Math.max(...taken.map(({ y }) => y)) };
    const room = neighbours.length ? { width: CELL.width + 64, height: CELL.height + 40 } : CELL;
    this.positions.set(name, nearestFree(wanted, taken, room));
    if (neighbours.length) this.#settled.add(name);
  }
}

function centre(points) {
  const mean = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return { x: mean("x"), y: mean("y") };
}

/** Searches outwards from `wanted` along a spiral. */
function nearestFree(wanted, taken, room) {
  for (let angle = 0; ; angle += 0.4) {
    const x = wanted.x + 10 * angle * Math.cos(angle);
    const y = wanted.y + 6 * angle * Math.sin(angle);
    const blocks = (card) =>
      Math.abs(card.x - x) < room.width && Math.abs(card.y - y) < room.height;
    if (!taken.some(blocks)) return { x, y };
  }
}
