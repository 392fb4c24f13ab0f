// The id of a statement. `crypto.randomUUID` needs HTTPS, which the app may lack.

export const newId = () =>
  [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(16).padStart(8, "0")).join("");
