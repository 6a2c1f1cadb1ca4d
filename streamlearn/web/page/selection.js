// What is selected lives in the address, so links, bookmarks and the Back button all work.

import { useState } from "preact-hooks";
import { useListener } from "page/listening";

export const processLink = (process) => `#${new URLSearchParams({ process })}`;
export const edgeLink = ({ source, target }) => `#${new URLSearchParams({ source, target })}`;
export const OVERVIEW_LINK = "#";

export function follow(link) {
  location.hash = link;
}

/** `{process}`, `{source, target}` or `{}`. Escape clears it. */
export function useSelection() {
  const [selection, setSelection] = useState(read);
  useListener(window, "hashchange", () => setSelection(read()));
  useListener(window, "keydown", (event) => event.key === "Escape" && follow(OVERVIEW_LINK));
  return selection;
}

const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
