// The bar along the top: how fresh the page is, the search, and the switch from light to dark.

import { useEffect, useState } from "preact-hooks";
import { isLive, useAnswer } from "page/answers";
import { count, fullMoment } from "page/format";
import { html } from "page/html";
import { IconButton } from "page/parts";
import { OVERVIEW_LINK } from "page/selection";

const TITLE = document.title;
const LOGO = document.querySelector("link[rel=icon]").href;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function Header({ graph, alerts, onSwitchTheme, children }) {
  useEffect(() => {
    document.title = alerts.length ? `(${alerts.length}) ${TITLE}` : TITLE;
  }, [alerts.length]);
  const until = graph?.graph.data_until;

  return html`<header class="top">
    <h1><img src=${LOGO} alt="" /><span class="clipped">${TITLE}</span></h1>
    ${isLive && html`<${Connection} />`}
    ${alerts.length > 0 && html`<a class="pill bad" href=${OVERVIEW_LINK}>${count(alerts.length, "alert")}</a>`}
    <span class="freshness muted clipped"
      >${until && `Learned from readings up to ${fullMoment(until)}`}</span
    >
    ${children}
    <${IconButton} icon="theme" label="Switch between light and dark" onClick=${onSwitchTheme} />
  </header>`;
}

function Connection() {
  const { answer: health, lost } = useAnswer("healthz");
  const pill = (mood, text) => html`<span class="pill ${mood}" role="status">${text}</span>`;
  if (lost) return pill("bad", "Service unreachable");
  if (!health) return pill("", "Connecting");
  return health.connected ? pill("good", "Live") : pill("bad", "No broker");
}

/** The system's theme, until it is switched. Switching back follows the system again. */
export function useTheme() {
  const [systemIsDark, setSystemIsDark] = useState(prefersDark.matches);
  const [picked, pick] = useState(() => sessionStorage.getItem("theme"));
  useEffect(() => prefersDark.addEventListener("change", (e) => setSystemIsDark(e.matches)), []);

  const system = systemIsDark ? "dark" : "light";
  const theme = picked || system;
  document.documentElement.dataset.theme = theme; // Before the graph reads its colours.

  function switchTheme() {
    const next = theme === system ? (systemIsDark ? "light" : "dark") : "";
    sessionStorage.setItem("theme", next);
    pick(next);
  }
  return [theme, switchTheme];
}
