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
