// Figures as people read them. Times are in UTC, as in object keys and the server's log.

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const SHORT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const DOLLARS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

/** @param {number} value */
export const amount = (value) =>
  (value < 10_000 ? SHORT : COMPACT).format(value < 1 ? Number(value.toFixed(2)) : value);

/** @param {number} value */
export const count = (value) => WHOLE.format(value);

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} value */
export const dollars = (value) => DOLLARS.format(value);

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${count(100 * share)}%`);

/** @param {number} value */
export function bytes(value) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(value) / 3)));
  return `${amount(value / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.floor(millis / 1000);
  /** @param {number} large @param {string} unit @param {number} small @param {string} smallUnit */
  const pair = (large, unit, small, smallUnit) =>
    `${Math.floor(large)} ${unit}${small >= 1 ? ` ${Math.floor(small)} ${smallUnit}` : ""}`;
  if (seconds < 60) {
    return millis > 0 && millis < 1000 ? `${count(millis)} ms` : `${amount(millis / 1000)} s`;
  }
  if (seconds < 3600) {
    return pair(seconds / 60, "min", seconds % 60, "s");
  }
  return seconds < 2 * 86_400
    ? pair(seconds / 3600, "h", (seconds / 60) % 60, "min")
    : pair(seconds / 86_400, "d", (seconds / 3600) % 24, "h");
}

/** @param {number} millis */
export const time = (millis) => new Date(millis).toISOString().slice(0, 19).replace("T", " ");

/** @param {number} millis */
export const exactTime = (millis) => new Date(millis).toISOString().slice(0, 23).replace("T", " ");

/** @param {number} index */
export const shardId = (index) => `shardId-${String(index).padStart(12, "0")}`;

/** @param {string} mode */
export const modeName = (mode) => (mode === "ON_DEMAND" ? "On-demand" : "Provisioned");

/** @param {string} word such as ACTIVE */
export const capitalised = (word) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
