// Puts one person's edits on top of another's.

/** @param {unknown} a @param {unknown} b */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @template T @param {T[]} items @param {T[]} others */
const without = (items, others) => items.filter((item) => !others.some((other) => same(item, other)));

/**
 * Their list, less the items that I took out of `base`, and with those that I added. Rewording an item does both, so if
 * we both reworded one, both wordings stay and the list clashes.
 * @template T @param {T[]} base @param {T[]} mine @param {T[]} theirs
 */
function mergeLists(base, mine, theirs) {
  const removed = without(base, mine);
  const added = without(without(mine, base), theirs);
  const value = [...without(theirs, removed), ...added];
  return { value, clash: added.length > 0 && without(removed, theirs).length > 0 };
}

/** @param {unknown} base @param {unknown} mine @param {unknown} theirs */
function mergeField(base, mine, theirs) {
  if (same(mine, base) || same(mine, theirs)) return { value: theirs, clash: false };
  if (same(theirs, base)) return { value: mine, clash: false };
  if (Array.isArray(base) && Array.isArray(mine) && Array.isArray(theirs)) return mergeLists(base, mine, theirs);
  return { value: mine, clash: true };
}

/**
 * Each field as whoever changed it left it. Where both did, mine is kept and the field is named among the clashes.
 * @template {Record<string, any>} Fields
 * @param {Fields} base @param {Fields} mine @param {Fields} theirs
 */
export function merge(base, mine, theirs) {
  const merged = Object.keys(theirs).map((name) => ({ name, ...mergeField(base[name], mine[name], theirs[name]) }));
  return {
    fields: /** @type {Fields} */ (Object.fromEntries(merged.map(({ name, value }) => [name, value]))),
    clashes: merged.filter(({ clash }) => clash).map(({ name }) => name),
  };
}
