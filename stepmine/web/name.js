// The name under which the app saves a person's reviews.

/** @param {string} name */
export function rememberName(name) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS, which the app may lack.
  document.cookie = `stepmine-name=${encodeURIComponent(name)}; path=/; max-age=31536000; samesite=lax`;
}
