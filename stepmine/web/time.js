// Times in seconds, as people read and type them.

/**
 * To hundredths, as labels are stored.
 * @param {number} seconds
 */
export const rounded = (seconds) => Math.round(seconds * 100) / 100;

/**
 * Seconds as a player shows them: 1:05, or 2:01:05.5 with one decimal.
 * @param {number} seconds
 */
export function clock(seconds, decimals = 0) {
  const parts = 10 ** decimals;
  const total = Math.round(Math.max(0, seconds) * parts) / parts;
  const rest = (total % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  if (total < 3600) return `${Math.floor(total / 60)}:${rest}`;
  const days = total < 2 * 86400 ? 0 : Math.floor(total / 86400);
  const minutes = String(Math.floor(total / 60) % 60).padStart(2, "0");
  return `${days ? `${days} d ` : ""}${Math.floor(total / 3600) - 24 * days}:${minutes}:${rest}`;
}

/**
 * Seconds from "65.5", "65,5", "1:05.5" or "2 d 0:01:05.5". Any other text gives NaN.
 * @param {string} text
 */
export function parseTime(text) {
  const [, days = 0, time] = /^(?:(\d+) d )?((?:\d+:){0,2}\d+(?:[.,]\d*)?)$/.exec(text.trim()) ?? [];
  if (!time) return NaN;
  const parts = time.replace(",", ".").split(":");
  return rounded(86400 * Number(days) + parts.reduce((total, part) => total * 60 + Number(part), 0));
}
