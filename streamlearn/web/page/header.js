// The bar along the top: how fresh the page is, the search, and the switch from light to dark.

import { useEffect, useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { count, fullMoment } from "page/format";
import { html } from "page/html";
import { useListener } from "page/listening";
import { IconButton } from "page/parts";
import { OVERVIEW_LINK } from "page/selection";

const TITLE = document.title;
const LOGO = document.querySelector("link[rel=icon]").href;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function Header({ graph, alerts, onSwitchTheme, children }) {
  const { answer: health, lost } = useAnswer("healthz");
  useEffect(() => {
    document.title = alerts.length ? `(${alerts.length}) ${TITLE}` : TITLE;
  }, [alerts.length]);
  const until = graph?.graph.data_until;
  const freshness = until && `Learned from readings up to ${fullMoment(until)}`;
  const alarm = count(alerts.length, "alert");

  return html`
    <header class="top">
      <h1><img src=${LOGO} alt="" /><span class="clipped">${TITLE}</span></h1>
      ${isLive && connection(health, lost)}
      ${alerts.length > 0 && html`<a class="pill bad" href=${OVERVIEW_LINK}>${alarm}</a>`}
      <span class="freshness muted clipped">${freshness}</span>
      ${children}
      <${IconButton} icon="theme" label="Switch between light and dark" onClick=${onSwitchTheme} />
      ${!lost && health?.problems.map((problem) => html`<p class="problem">${problem}</p>`)}
    </header>
  `;
}

function connection(health, lost) {
  const pill = (mood, text) => html`<span class="pill ${mood}" role="status">${text}</span>`;
  if (lost) return pill("bad", "Service unreachable");
  if (!health) return pill("", "Connecting");
  return health.healthy ? pill("good", "Live") : pill("bad", "Not healthy");
}

/** The system's theme, until it is switched. Switching back follows the system again. */
export function useTheme() {
  const [systemIsDark, setSystemIsDark] = useState(prefersDark.matches);
  const [picked, pick] = useState(() => localStorage.getItem("theme"));
  useListener(prefersDark, "change", (event) => setSystemIsDark(event.matches));

  const [system, other] = systemIsDark ? ["dark", "light"] : ["light", "dark"];
  const theme = picked || system;
  document.documentElement.dataset.theme = theme; // Before the graph reads its colours.

  function switchTheme() {
    const next = theme === system ? other : "";
    localStorage.setItem("theme", next);
    pick(next);
  }
  return [theme, switchTheme];
}
