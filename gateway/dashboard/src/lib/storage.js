// Web storage that may be forbidden or full. The page then works on, and forgets when it is closed.

/** @param {() => Storage} area */
function store(area) {
  return {
    /** @param {string} key @returns {any} */
    get(key) {
      try {
        return JSON.parse(area().getItem(`powercontext.${key}`) ?? "null");
      } catch {
        return null;
      }
    },
    /** @param {string} key @param {unknown} value */
    set(key, value) {
      try {
        if (value === null) area().removeItem(`powercontext.${key}`);
        else area().setItem(`powercontext.${key}`, JSON.stringify(value));
      } catch {
        // The caller still holds the value.
      }
    },
  };
}

export const preferences = store(() => localStorage);
export const tab = store(() => sessionStorage);
