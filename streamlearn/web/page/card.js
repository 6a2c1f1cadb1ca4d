// A process as it stands in the graph.

import { html } from "page/html";
import { CARD } from "page/layout";
import { breakable } from "page/mentions";
import { caption, tint } from "page/plant";

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 100px ${getComputedStyle(document.body).fontFamily}`;

/** The stylesheet sizes a name's type by this, so that it fits. */
const widthInEms = (text) => ruler.measureText(text).width / 100;

export function Card({ process, position, chosen, faded }) {
  const corner = { left: position.x - CARD.width / 2, top: position.y - CARD.height / 2 };
  return html`
    <div class="card tinted" style=${{ ...CARD, ...corner, ...tint(process.hue) }}
      data-status=${process.status} data-alert=${process.alerts.length > 0}
      data-chosen=${chosen} data-faded=${faded}>
      <b style=${{ "--ems": `${widthInEms(process.id)}` }}>${breakable(process.id)}</b>
      <span class="clipped">${caption(process)}</span>
    </div>
  `;
}
