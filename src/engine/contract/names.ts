const LONGEST_ID_STEM = 24;
const LONGEST_PURPOSE = 100;

/** A heading that says what kind of text follows, and nothing about this one. */
const LABEL =
  /^(the |your )?(goal|summary|task|brief|context|objective|overview|description|background|changes|done)$/i;

/** A text's lines from the first that says something, which loses its Markdown heading marks. */
export function fromHeadline(text: string): string[] {
  const lines = Bun.stripANSI(text)
    .trim()
    .split(/\r\n?|\n/);
  const bare = (line: string): string => line.trim().replace(/^#+\s+/, "");
  const tells = (line: string): boolean => bare(line) !== "" && !LABEL.test(bare(line).replace(/^\*\*|[*:]+$/g, ""));
  const [first = "", ...rest] = lines.slice(Math.max(0, lines.findIndex(tells)));
  return [bare(first), ...rest];
}

/** What stands for a prompt in lists. */
export function purposeOf(prompt: string): string {
  const [line = ""] = fromHeadline(prompt);
  const characters = [...line];
  return characters.length > LONGEST_PURPOSE
    ? `${characters.slice(0, LONGEST_PURPOSE - 1).join("")}…`
    : line || "A goal";
}

/** Each repo's folder name, with as many of the folders above it as tell it from the others. */
export function repoNames(repos: Iterable<string>): Map<string, string> {
  const all = [...new Set(repos)];
  const ending = (repo: string, depth: number): string => repo.split("/").filter(Boolean).slice(-depth).join("/");
  function nameOf(repo: string, depth: number): string {
    const name = ending(repo, depth);
    if (name === ending(repo, depth + 1)) return repo;
    return all.some((other) => other !== repo && ending(other, depth) === name) ? nameOf(repo, depth + 1) : name;
  }
  return new Map(all.map((repo) => [repo, nameOf(repo, 1)]));
}

/** An id that people can read and nobody else has, such as add-rate-limiting-3f9c2a. */
export function newId(text: string, fallback: string): string {
  const words =
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const stem = `${words.join("-")}-`.slice(0, LONGEST_ID_STEM + 1).replace(/-[^-]*$/, "");
  return `${stem || fallback}-${crypto.randomUUID().slice(0, 6)}`;
}

export interface AskedGoal {
  prompt?: string;
  file?: string;
  issue?: string;
  title?: string;
}

/** What a goal is called until its file or its issue has been read. */
export function titleOf({ prompt = "", file, issue, title }: AskedGoal): string {
  return title ?? file ?? (issue ? `Issue ${issue.match(/(\d+)([/?#]\S*)?$/)?.[1]}` : purposeOf(prompt));
}
