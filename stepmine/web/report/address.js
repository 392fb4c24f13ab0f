// The address is the page's one state: whatever changes what is shown goes through it.

/** Sends "change" when `go` has changed the address. */
export const address = new EventTarget();

/** The address as parameters. A bare `#process` is short for `#section=process`. */
export function addressState() {
  const text = location.hash.slice(1);
  return new URLSearchParams(!text || text.includes("=") ? text : { section: text });
}

/**
 * The present address with some parameters changed. A list gives several values, and an empty list none.
 * @param {Record<string, string | string[]>} changes
 */
export function addressWith(changes) {
  const state = addressState();
  for (const [name, values] of Object.entries(changes)) {
    state.delete(name);
    for (const value of [values].flat()) state.append(name, value);
  }
  return `#${state.size === 1 && state.has("section") ? state.get("section") : state}`;
}

/**
 * Change the address, and so the list, without moving the reader. Back undoes it unless it `replaces`.
 * @param {Record<string, string | string[]>} changes
 */
export function go(changes, replaces = false) {
  history[replaces ? "replaceState" : "pushState"]("seen", "", addressWith({ section: [], ...changes }));
  address.dispatchEvent(new Event("change"));
}

/** @param {string} id */
export const caseLink = (id) => `#${new URLSearchParams({ case: id })}`;
