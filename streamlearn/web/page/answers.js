// Where the page's facts come from: the service that served it, or the answers in a report.

import { useEffect, useState } from "preact-hooks";

const recorded = JSON.parse(document.getElementById("recorded").textContent);
const recordedAnswers = new Map(recorded?.map(([asked, body]) => [JSON.stringify(asked), body]));
const RETRY_S = 2;
const PATIENCE_MS = 20_000;

export const isLive = recorded === null;

/**
 * The reply to a route: `{answer}`, `{error}`, or `{}` until it comes. The service is asked again
 * every `everyS` seconds. While it cannot be reached, the last reply stands and is marked `lost`.
 */
export function useAnswer(route, query = {}, everyS = 2) {
  const given = Object.entries(query).filter(([, value]) => value);
  const path = `${route}?${new URLSearchParams(given)}`;
  const [latest, setLatest] = useState({});
  useEffect(() => {
    if (isLive) return poll(path, everyS, (reply) => setLatest({ path, reply }));
  }, [path]);

  if (isLive) return latest.path === path ? latest.reply : {};
  const body = recordedAnswers.get(JSON.stringify([route, ...given.map(([, value]) => value)]));
  return body ? asReply(body) : {};
}

/** Calls `onChange` with each reply that differs from the last. Returns what stops it. */
function poll(path, everyS, onChange) {
  // A URL with a password in it cannot be fetched, so the page's own address is no base.
  const url = new URL(path, location.origin + location.pathname);
  let stopped = false;
  let timer, lastText, reply;

  async function ask() {
    const text = await fetchText(url);
    if (stopped) return;
    if (text !== lastText) {
      lastText = text;
      reply = text ? asReply(JSON.parse(text)) : { ...reply, lost: true };
      onChange(reply);
    }
    const waitS = reply.answer && !reply.lost ? everyS : RETRY_S;
    // A hidden tab draws no frames, so it asks nothing until it is shown again.
    timer = setTimeout(() => requestAnimationFrame(ask), 1000 * waitS);
  }

  ask();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

/** Null if no JSON comes back, as when a proxy answers for a service that is down. */
async function fetchText(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const isJson = response.headers.get("Content-Type") === "application/json";
    return isJson && response.status !== 401 ? await response.text() : null;
  } catch {
    return null;
  }
}

const asReply = (body) => (body.error ? { error: body.error } : { answer: body });
