// Cytoscape draws the edges and follows the pointer. Its nodes are unseen: the cards that stand
// over them are HTML, in a layer that moves with the view.

import cytoscape from "cytoscape";
import { bends } from "page/bends";
import { delay } from "page/format";
import { CARD } from "page/layout";
import { edgeKey } from "page/plant";
import { edgeLink, follow, OVERVIEW_LINK, processLink } from "page/selection";

const MARGIN = 20;
const LARGEST_FIT = 1.25;

// The further out the view, the less is shown, and the more it is magnified to make up for that.
const DETAILS = [
  { name: "all", fromZoom: 0.68, magnify: 1, mostLabels: Infinity },
  { name: "names", fromZoom: 0.27, magnify: 1.7, mostLabels: 60 },
  { name: "colours", fromZoom: 0, magnify: 3.5, mostLabels: 0 },
];

const nodeId = (name) => JSON.stringify([name]); // Never the same as an edge's.

export class Drawing {
  #cy;
  #layer;
  #detail = DETAILS[0];
  #fitted = true; // Until the view is moved by hand, it follows the graph and the window.

  constructor(canvas, layer, onDrag) {
    this.#layer = layer;
    this.#cy = cytoscape({
      container: canvas,
      minZoom: 0.02,
      maxZoom: 2.5,
      autounselectify: true,
      boxSelectionEnabled: false,
      style: stylesheet(canvas, this.#detail),
    });
    this.#cy
      .on("viewport", () => this.#moveLayer())
      .on("dragpan scrollzoom pinchzoom drag", () => (this.#fitted = false))
      .on("resize", () => this.#fitted && this.fit())
      .on("tap", ({ target }) => follow(target.data("link") ?? OVERVIEW_LINK))
      .on("drag", "node", ({ target }) => onDrag(target.data("name"), { ...target.position() }))
      .on("mouseover mouseout", "*", ({ type, target }) => {
        const over = type === "mouseover";
        target.toggleClass("hovered", over);
        canvas.style.cursor = over ? "pointer" : "";
        canvas.title = over ? target.data("name") : "";
      });
  }

  destroy() {
    this.#cy.destroy();
  }

  /** The room that there is for the graph, in pixels. */
  get frame() {
    const { clientWidth, clientHeight } = this.#cy.container();
    const inside = (length) => Math.max(length - 2 * MARGIN, 100);
    return { width: inside(clientWidth), height: inside(clientHeight) };
  }

  show(positions, edges) {
    const bent = bends(edges, positions);
    const nodes = [...positions].map(([name, position]) => ({
      data: { id: nodeId(name), name, link: processLink(name) },
      position: { ...position },
    }));
    const lines = edges.map((edge, index) => ({
      data: { ...edgeData(edge), bend: bent[index], among: edges.length },
    }));
    this.#cy.json({ elements: [...nodes, ...lines] });
  }

  /** `classesOf` an edge says, for each of the stylesheet's classes, whether the edge has it. */
  classify(classesOf) {
    this.#cy.batch(() => {
      for (const line of this.#cy.edges()) {
        const classes = Object.entries(classesOf(line.data("edge")));
        for (const [name, has] of classes) line.toggleClass(name, Boolean(has));
      }
    });
  }

  restyle() {
    this.#cy.style(stylesheet(this.#cy.container(), this.#detail));
  }

  fit() {
    const box = this.#cy.elements().boundingBox();
    const { width, height } = this.frame;
    this.#cy.zoom(Math.min(width / box.w, height / box.h, LARGEST_FIT)).center();
    this.#fitted = true;
  }

  /** Brings processes into the view, if they are out of it. */
  reveal(names) {
    const nodes = this.#cy.collection(names.map((name) => this.#cy.$id(nodeId(name))[0]));
    const [box, view] = [nodes.boundingBox(), this.#cy.extent()];
    const within = box.x1 >= view.x1 && box.x2 <= view.x2 && box.y1 >= view.y1 && box.y2 <= view.y2;
    if (nodes.length && !within && !this.#fitted) this.#cy.center(nodes);
  }

  zoomBy(factor) {
    const renderedPosition = { x: this.#cy.width() / 2, y: this.#cy.height() / 2 };
    this.#cy.zoom({ level: this.#cy.zoom() * factor, renderedPosition });
    this.#fitted = false;
  }

  panBy(x, y) {
    this.#cy.panBy({ x, y });
    this.#fitted = false;
  }

  #moveLayer() {
    const [{ x, y }, zoom] = [this.#cy.pan(), this.#cy.zoom()];
    const detail = DETAILS.find(({ fromZoom }) => zoom >= fromZoom);
    this.#layer.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`;
    this.#layer.dataset.detail = detail.name;
    if (detail !== this.#detail) {
      this.#detail = detail;
      this.restyle();
    }
  }
}

const edgeData = (edge) => ({
  id: edgeKey(edge),
  source: nodeId(edge.source),
  target: nodeId(edge.target),
  name: edge.summary,
  link: edgeLink(edge),
  edge,
  label: edge.delay_s ? delay(edge.delay_s) : "",
  width: 1.2 + 3.5 * Math.sqrt(edge.strength),
  arrow: edge.directed ? "triangle" : "none",
  line: edge.directed ? "solid" : "dashed",
});

function stylesheet(canvas, detail) {
  const css = getComputedStyle(canvas);
  const colour = (name) => css.getPropertyValue(`--${name}`);
  const stroke = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const rules = {
    core: { "active-bg-opacity": 0 },
    node: { ...CARD, shape: "round-rectangle", "background-opacity": 0, "overlay-opacity": 0 },
    edge: {
      ...stroke("edge"),
      width: (line) => line.data("width") * detail.magnify,
      "curve-style": "unbundled-bezier",
      "edge-distances": "node-position",
      "control-point-distances": "data(bend)",
      "line-style": "data(line)",
      "target-arrow-shape": "data(arrow)",
      "arrow-scale": Math.sqrt(detail.magnify),
      "target-distance-from-node": 3,
      "overlay-opacity": 0,
      label: (line) => (line.data("among") <= detail.mostLabels ? line.data("label") : ""),
      color: colour("muted"),
      "font-family": css.fontFamily,
      "font-size": 12 * detail.magnify,
      "text-events": "yes",
      "text-background-color": colour("canvas"),
      "text-background-opacity": 1,
      "text-background-padding": 3,
      "text-background-shape": "round-rectangle",
    },
    "edge.faded": { "line-opacity": 0.45, color: colour("edge") },
    "edge.chosen, edge.hovered": { ...stroke("accent"), color: colour("accent"), "z-index": 1 },
    "edge.broken": { ...stroke("danger"), color: colour("danger") },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
