// Bends an edge around the cards in its way, and away from the edge that runs back.

import { CARD } from "page/layout";
import { edgeKey } from "page/plant";

const ONE_WAY = [0, 70, -70, 140, -140, 220, -220, 320, -320];
const FEEDBACK = [56, 140, 220, 320]; // All to one side, which for the edge back is the other.
const ALONG = Array.from({ length: 19 }, (_, index) => (index + 1) / 20);
const CLEARANCE = 8;
const MOST_EDGES = 150; // Among more, no bend finds a clear way.

/** For each edge, how far its curve's control point lies to the side. */
export function bends(edges, positions) {
  const keys = new Set(edges.map(edgeKey));
  return edges.map(({ source, target }) => {
    const choices = keys.has(edgeKey({ source: target, target: source })) ? FEEDBACK : ONE_WAY;
    if (edges.length > MOST_EDGES) return choices[0];
    const [from, to] = [positions.get(source), positions.get(target)];
    const others = [...positions.values()].filter((card) => card !== from && card !== to);
    const isHidden = (point) => others.some((card) => covers(card, point));
    const hidden = choices.map((bend) => curve(from, to, bend).filter(isHidden).length);
    return choices[hidden.indexOf(Math.min(...hidden))];
  });
}

function curve(from, to, bend) {
  const [right, down] = [to.x - from.x, to.y - from.y];
  return ALONG.map((share) => {
    const aside = (2 * share * (1 - share) * bend) / Math.hypot(right, down);
    return { x: from.x + share * right - aside * down, y: from.y + share * down + aside * right };
  });
}

const covers = (card, point) =>
  Math.abs(card.x - point.x) < CARD.width / 2 + CLEARANCE &&
  Math.abs(card.y - point.y) < CARD.height / 2 + CLEARANCE;
