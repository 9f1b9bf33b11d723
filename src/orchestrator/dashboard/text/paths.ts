export function workflowPath(id: string): string {
  return `/workflows/${encodeURIComponent(id)}`;
}

export function taskPath(session: string): string {
  return `/tasks/${encodeURIComponent(session)}`;
}

export function briefPath(id: string): string {
  return `/briefs/${encodeURIComponent(id)}`;
}

/** The address, if following it can only lead to a web page. Agents write some of these. */
export function webAddress(text: string | undefined): string | undefined {
  const url = URL.parse(text ?? "");
  return url?.protocol === "https:" || url?.protocol === "http:" ? url.href : undefined;
}

/** Values that are empty are left out. */
export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query)
    .filter(([, value]) => value)
    .map(([name, value]): [string, string] => [name, String(value)]);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The address, if following it stays on this site, and otherwise the overview's. */
export function ownAddress(text: string | undefined): string {
  const url = URL.parse(text ?? "", "http://own.invalid");
  return url?.host === "own.invalid" ? url.pathname.replace(/^\/+/, "/") + url.search : "/";
}
