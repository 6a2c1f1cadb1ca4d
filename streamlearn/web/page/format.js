// Numbers and times as people read them. Times are in the browser's zone.

const UNITS_S = { d: 86_400, h: 3_600, min: 60 };
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const DAY = { day: "numeric", month: "short" };

const dates = (options) => {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (time) => format.format(new Date(time));
};

export const clock = dates(CLOCK);
export const exactClock = dates({ ...CLOCK, second: "2-digit" });
export const day = dates(DAY);
export const moment = dates({ ...DAY, ...CLOCK, second: "2-digit" });
export const fullMoment = dates({ ...DAY, ...CLOCK, year: "numeric", timeZoneName: "short" });

export const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 8 }).format;

/** A format for estimates, with just the decimals that tell `values` apart. */
export function roughly(values) {
  const spread = Math.max(...values) - Math.min(...values) || 1;
  const decimals = Math.min(Math.max(0, 1 - Math.floor(Math.log10(spread))), 12);
  return new Intl.NumberFormat("en", { maximumFractionDigits: decimals }).format;
}

export const count = (n, one, many = `${one}s`) =>
  `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

/** Never rounds to a certainty that is not there. */
export function percent(share) {
  if (share > 0.99 && share < 1) return ">99%";
  return share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** The unit in which a length of time is said, and its size in seconds. */
export function unitOf(seconds) {
  const fits = ([, size]) => seconds >= 2 * size || seconds === size;
  return Object.entries(UNITS_S).find(fits) ?? ["s", 1];
}

export function duration(seconds) {
  const [unit, size] = unitOf(Math.abs(seconds));
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}

export const delay = (seconds) => (seconds ? duration(seconds) : "same step");

export const byName = new Intl.Collator("en", { numeric: true }).compare;
