import type { Metadata } from "../../backend.ts";

export interface Document {
  fields: Metadata;
  /** The front matter's lines are left blank, so that line numbers hold. */
  body: string;
}

const FRONT_MATTER = /^\s*(---|\+\+\+)[ \t]*\n((?:.*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|$)/;
const STARTS_WITH_KEY = /^(?:[ \t]*(?:#.*)?\n)*(?:["']?[\p{L}_][\p{L}\p{N}_.-]*["']? *[:=]|$)/u;

function parseFields(fence: string, text: string): Metadata {
  try {
    return { ...((fence === "+++" ? Bun.TOML.parse(text) : Bun.YAML.parse(text)) as object) };
  } catch {
    // People write `title: Fix: the build`. It is still front matter, and the body is what matters.
    return {};
  }
}

/** YAML or TOML front matter. Prose between two rules at the top of a file is not that. */
export function splitFrontMatter(markdown: string): Document {
  const text = markdown.replace(/\r\n?/g, "\n");
  const [whole, fence = "", inside = ""] = text.match(FRONT_MATTER) ?? [];
  if (!whole || !STARTS_WITH_KEY.test(inside)) return { fields: {}, body: text };
  return { fields: parseFields(fence, inside), body: whole.replace(/[^\n]/g, "") + text.slice(whole.length) };
}
