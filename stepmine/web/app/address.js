// The app's addresses, which under Airflow have a prefix.

export const { root, station, airflow } = document.documentElement.dataset;

/**
 * One of the app's addresses, for the station that the page is about.
 * @param {string} path
 * @param {Record<string, string>} query
 */
export const address = (path, query = {}) =>
  `${root}/${path}?${new URLSearchParams(station ? { ...query, station } : query)}`;
