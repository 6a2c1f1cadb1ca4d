// Events from outside the page's own elements.

import { useLayoutEffect } from "preact-hooks";

/** Calls the `listener` of the first render, for as long as the component is shown. */
export function useListener(target, type, listener) {
  useLayoutEffect(() => {
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  }, []);
}
