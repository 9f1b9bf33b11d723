import { MARKUP_EXTENSIONS } from "./formats/format.ts";

/** Why a file that might have been a document is not indexed, as `index` words it. */
export const SKIP_REASONS = {
  dependency: "in a folder of dependencies",
  output: "untracked, in a folder of build output",
  format: "in a format that is not read",
  data: "text that is not documentation",
  link: "a symbolic link",
} as const;

export type SkipReason = keyof typeof SKIP_REASONS;

/** `if_prose` leaves it to the file's content. */
export type Selection = "document" | "if_prose" | SkipReason;

export const DEPENDENCY_FOLDERS = ["node_modules", ".venv", "vendor", ".direnv"];

function inFolder(names: readonly string[]): RegExp {
  return new RegExp(`(^|/)(${names.join("|").replaceAll(".", "\\.")})/`, "i");
}

const IN_DEPENDENCIES = inFolder(DEPENDENCY_FOLDERS);
const IN_OUTPUT = inFolder(["build", "dist", "target"]);
const IN_DOCS = inFolder(["_?docs?", "documentation", "manual", "guides?", "_spec", "_decisions", "_plan"]);
const IN_DATA = inFolder(["tests?", "testdata", "(__)?fixtures(__)?", "data", "corpus", "[^/]+.egg-info"]);

const MARKUP = new RegExp(`\\.(${MARKUP_EXTENSIONS.map((extension) => extension.slice(1)).join("|")})$`, "i");
const PLAIN_TEXT = /\.txt$/i;
const README = /(^|\/)readme(\.txt)?$/i;
/** Such as `README.linux`. It might be an image or a script. */
const README_VARIANT = /(^|\/)README\.[\w.-]+$/;
/** In capitals only: `install` is a script. */
const CUSTOMARY_NAME = /(^|\/)(INSTALL|CONTRIBUTING|HACKING|FAQ|USAGE|DESIGN|ARCHITECTURE)(\.txt)?$/;
const NEVER_DOCUMENTATION =
  /(^|\/)(CMakeLists|robots|(.*[-_])?(requirements|constraints|wordlist|licen[cs]es?|copying|notices?|authors|contributors)([-_][^/]*)?)\.txt$/i;
const UNREAD_FORMAT = /\.(pdf|docx?|odt|rtf|org|tex|texi|pod|rdoc|textile|ipynb)$/i;
const WEB_PAGE = /\.html?$/i;
const IN_RECORD = inFolder([".cosaw"]);
/** A daemon's running log, which is not knowledge. */
const ACTIVITY_LOG = /(^|\/)_memory\/(.*\/)?activity-log\.md$/;

function byName(name: string): Selection | undefined {
  if (MARKUP.test(name) || README.test(name) || CUSTOMARY_NAME.test(name)) return "document";
  if (UNREAD_FORMAT.test(name) || (WEB_PAGE.test(name) && IN_DOCS.test(name))) return "format";
  if (README_VARIANT.test(name)) return WEB_PAGE.test(name) ? "format" : "if_prose";
  if (!PLAIN_TEXT.test(name)) return undefined;
  if (NEVER_DOCUMENTATION.test(name)) return "data";
  if (IN_DOCS.test(name)) return "document";
  return IN_DATA.test(name) ? "data" : "if_prose";
}

export function isInOutput(name: string): boolean {
  return IN_OUTPUT.test(name);
}

/**
 * What to do with a file, given the folder that was asked for, as a path within its project, and the file's path
 * within that. Undefined for one that nobody would expect to be indexed, such as code.
 */
export function select(folder: string, name: string, isTracked: boolean): Selection | undefined {
  const selection = byName(folder + name);
  if (!selection || IN_RECORD.test(name) || ACTIVITY_LOG.test(folder + name)) return undefined;
  if (IN_DEPENDENCIES.test(name)) return "dependency";
  return !isTracked && isInOutput(name) ? "output" : selection;
}

const LEAST_SENTENCE_WORDS = 5;

/** Whether most of a text is in lines of words, with a full stop somewhere: not a list, a table of figures or a log. */
export function isProse(text: string): boolean {
  const lines = text.split(/[\r\n]+/).filter((line) => /\p{L}/u.test(line));
  const worded = lines.filter((line) => {
    const words = line.match(/\p{L}{2,}/gu) ?? [];
    const isSentence = words.length >= LEAST_SENTENCE_WORDS || line.includes("。");
    return isSentence && !/^\W*\d{4}-\d\d-\d\d/.test(line) && words.join("").length > line.trim().length * 0.6;
  });
  return /[.!?](\s|$)|。/.test(text) && worded.join("").length > lines.join("").length / 2;
}
