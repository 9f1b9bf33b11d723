import { type BuiltinTable, takes } from "../builtin.ts";

const LINE_BREAK = /[\n\r\u2028\u2029]/g;
/** Controls, and the invisible characters that can reorder or disguise a line. */
const DECEPTIVE = /[\p{Cc}\p{Bidi_Control}\u200B-\u200D\u2060\uFEFF]/gu;
const UNSAFE_SCHEME = /^(javascript|data|vbscript):/i;

/** Makes any text safe to show on one line. */
export function sanitize(text: string): string {
  return text.replace(LINE_BREAK, " ").replace(DECEPTIVE, "?");
}

/** Raw HTML is escaped, so every tag in the result is the renderer's own, with its address in double quotes. */
function renderMarkdown(text: string): string {
  const html = Bun.markdown.html(text, { noHtmlBlocks: true, noHtmlSpans: true });
  return html.replace(/(<a href|<img src)="([^"]*)"/g, (whole, opening: string, address: string) => {
    // A browser skips spaces and controls inside a scheme.
    const bare = address.replace(/%[01][\da-f]|%20|[\s\p{Cc}]/giu, "");
    return UNSAFE_SCHEME.test(bare) ? `${opening}="#"` : whole;
  });
}

export const ESCAPES: BuiltinTable = {
  shell_quote: takes(1, (args) => `'${args.text(0).replaceAll("'", "'\\''")}'`),
  sql_quote: takes(1, (args) => args.text(0).replaceAll("\0", "").replace(/['\\]/g, "$&$&")),
  html_escape: takes(1, (args) => Bun.escapeHTML(args.text(0))),
  markdown_escape: takes(1, (args) => args.text(0).replace(/[\\*_[\]()#`|>-]/g, "\\$&")),
  markdown: takes(1, (args) => renderMarkdown(args.text(0))),
  sanitize: takes(1, (args) => sanitize(args.text(0))),
};
