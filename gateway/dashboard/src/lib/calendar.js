// Calendar days, written YYYY-MM-DD. They belong to no zone, so daylight saving cannot skip or repeat one.

import { dateFormat } from "./words.js";

const DAY = 86_400_000;

export const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {string | number} instant @param {string} timeZone */
export function dayOf(instant, timeZone) {
  const format = dateFormat({ year: "numeric", month: "2-digit", day: "2-digit", timeZone }, "en");
  const parts = Object.fromEntries(format.formatToParts(new Date(instant)).map(({ type, value }) => [type, value]));
  return `${parts.year.padStart(4, "0")}-${parts.month}-${parts.day}`;
}

/** What is not a day stays as it is, for the server to refuse. @param {string} day @param {number} count */
export function addDays(day, count) {
  return new Date(Date.parse(day) + count * DAY).toJSON()?.slice(0, 10) ?? day;
}

/** The Monday of a day's week. @param {string} day */
export const weekOf = (day) => addDays(day, -((new Date(day).getUTCDay() + 6) % 7));

/** The first and the last day of a half-open period. @param {Api.Period} period */
export function bounds({ start, end, timezone }) {
  return [dayOf(start, timezone), dayOf(Date.parse(end) - 1, timezone)];
}

/** @param {Api.Period} period */
export function daysOf(period) {
  const [first, last] = bounds(period);
  return Array.from({ length: (Date.parse(last) - Date.parse(first)) / DAY + 1 }, (_, index) => addDays(first, index));
}

/** @param {string} day @param {Intl.DateTimeFormatOptions} options */
export const dayName = (day, options) => dateFormat({ ...options, timeZone: "UTC" }).format(new Date(day));

/** @param {Api.Period} period */
export function periodName(period) {
  const [first, last] = bounds(period);
  if (period.preset === "month") return dayName(first, { year: "numeric", month: "long" });
  return [first, last].map((day) => dayName(day, { dateStyle: "medium" })).join(" – ");
}
