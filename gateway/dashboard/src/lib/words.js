// The locale: its words, numbers and times.

import { redraw } from "./dom.js";
import { preferences } from "./storage.js";

export const LOCALES = { en: "English", "zh-CN": "简体中文" };

export let locale = "en";
let wanted = locale;
/** @type {Record<string, string>} */
let words = {};
/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

export function preferredLocale() {
  const saved = preferences.get("locale");
  return Object.hasOwn(LOCALES, saved) ? saved : navigator.language.startsWith("zh") ? "zh-CN" : "en";
}

/** @param {string} name */
export async function useLocale(name) {
  wanted = name;
  const loaded = await (await fetch(`/assets/locales/${name}.json`)).json();
  if (wanted !== name) return;
  [locale, words] = [name, loaded];
  document.documentElement.lang = name;
  redraw();
}

/** @param {string} key */
export const hasWord = (key) => Object.hasOwn(words, key);

/**
 * The words for `key`, or for `key.one` when the value `n` is 1.
 * @param {string} key @param {Record<string, string | number>} [values]
 */
export function t(key, values = {}) {
  const text = (values.n === 1 && words[`${key}.one`]) || words[key];
  if (text === undefined) console.error(`No words for ${key}`);
  return (text ?? key).replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name];
    return typeof value === "number" && name !== "revision" ? number(value) : String(value);
  });
}

/** @param {number} value */
export const number = (value) => value.toLocaleString(locale);

/** Kept, since making one costs far more than using it. @param {Intl.DateTimeFormatOptions} options */
export function dateFormat(options, language = locale) {
  const key = JSON.stringify([language, options]);
  const format = formats.get(key) ?? new Intl.DateTimeFormat(language, options);
  formats.set(key, format);
  return format;
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];

/** The largest unit that suits a span of time, and how many of it the span has. @param {number} seconds */
function inUnits(seconds) {
  const [unit, size] = UNITS.find(([, length]) => seconds >= length) ?? ["second", 1];
  return { unit, amount: seconds / size };
}

/** Such as "3 hours ago". @param {string} instant */
export function ago(instant) {
  const { unit, amount } = inUnits((Date.now() - Date.parse(instant)) / 1000);
  return unit === "second" ? t("ui.just_now") : new Intl.RelativeTimeFormat(locale).format(-Math.floor(amount), unit);
}

/** Such as "2.5 hours". @param {number} seconds */
export function duration(seconds) {
  const { unit, amount } = inUnits(seconds);
  return amount.toLocaleString(locale, { style: "unit", unit, unitDisplay: "long", maximumFractionDigits: 1 });
}

/** @param {string} instant @param {string} [timeZone] The browser's unless given. */
export function time(instant, timeZone) {
  const date = new Date(instant);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return dateFormat({ year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZone }).format(date);
}
