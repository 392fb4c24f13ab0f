// Calls to the app.

/** The app refused a call. `status` is 0 if it did not answer at all. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * A caught error as a Refusal. Any other error is a fault in this code, and is thrown on.
 * @param {unknown} error
 */
export function refusalOf(error) {
  if (error instanceof Refusal) return error;
  throw error;
}

/** @returns {never} */
export function noAnswer() {
  throw new Refusal("The server does not answer.", 0);
}

/**
 * Gives the response, or throws a Refusal with a sentence for the page.
 * @param {string | URL} address
 * @param {RequestInit} [options]
 */
export async function reach(address, options) {
  const response = await fetch(address, options).catch(noAnswer);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : `The server answers ${response.status}.`;
  throw new Refusal(message, response.status);
}

/**
 * GET some JSON, or POST it if there is a body.
 * @param {string | URL} address
 * @param {object} [body]
 */
export async function ask(address, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await reach(address, body && { method: "POST", headers, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json().catch(noAnswer);
}
