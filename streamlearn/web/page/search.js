// The search box. "/" goes to it, the arrow keys choose a match, and Enter opens it.

import { useRef, useState } from "preact-hooks";
import { html } from "page/html";
import { useListener } from "page/listening";
import { processSummary } from "page/mentions";
import { Icon, note } from "page/parts";
import { follow, processLink } from "page/selection";

const MOST_LISTED = 8;

export function Search({ query, matches, onQuery }) {
  const input = useRef();
  const [active, setActive] = useState(0);
  const listed = matches?.slice(0, MOST_LISTED) ?? [];
  const unlisted = (matches?.length ?? 0) - listed.length;

  useListener(window, "keydown", (event) => {
    if (event.key !== "/" || event.target === input.current) return;
    event.preventDefault();
    input.current.focus();
  });

  function type(text) {
    onQuery(text);
    setActive(0);
  }

  function open(process) {
    type("");
    follow(processLink(process.id));
  }

  function onKeyDown(event) {
    if (!matches) return;
    if (event.key === "ArrowDown") setActive(Math.min(active + 1, listed.length - 1));
    else if (event.key === "ArrowUp") setActive(Math.max(active - 1, 0));
    else if (event.key === "Enter" && listed[active]) open(listed[active]);
    else if (event.key === "Escape") type("");
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const option = (process, index) => html`
    <li class="row" role="option" id="match-${index}" aria-selected=${index === active}
      onClick=${() => open(process)}>
      ${processSummary(process)}
    </li>
  `;
  const keepFocus = (event) => event.preventDefault();
  const list = html`
    <div class="matches" onMouseDown=${keepFocus}>
      <ul id="matches" role="listbox" aria-label="Matches">${listed.map(option)}</ul>
      ${!listed.length && note("No process or sensor has that in its name.")}
      ${unlisted > 0 && note(`and ${unlisted} more, lit in the graph`)}
    </div>
  `;

  return html`
    <search>
      <${Icon} name="search" />
      <input ref=${input} role="combobox" placeholder="Find a process" aria-label="Find a process"
        autocomplete="off" spellcheck=${false} aria-controls="matches"
        aria-expanded=${Boolean(matches)}
        aria-activedescendant=${listed[active] && `match-${active}`}
        value=${query} onInput=${(event) => type(event.target.value)} onKeyDown=${onKeyDown} />
      <kbd aria-hidden="true">/</kbd>
      ${matches && list}
    </search>
  `;
}
