import { MixError } from "./error.ts";
import type { ScriptHost } from "./host.ts";
import { whyFamilyLeftOut, whyLeftOut } from "./left-out.ts";
import { parseProgram } from "./parser/statements.ts";
import type { Block, Expression, Loader, Statement } from "./parser/tree.ts";
import { statsOf } from "./paths.ts";
import { findScriptFile, readScriptFile, type ScriptFile } from "./script-file.ts";
import { MixSyntaxError } from "./syntax/source.ts";

type Node = Expression | Statement;

interface Surveyed {
  file: ScriptFile;
  nodes: Node[];
  /** What may be a function in its scope, which it shares with the files that it includes. */
  names: Set<string>;
}

const NEVER_A_FUNCTION = ["literal", "template", "list", "map", "not", "negate", "capture"];

/** With no recursion, since a long chain of operators makes a deep tree. */
function nodesOf(body: Block): Node[] {
  const parts: object[] = [body];
  for (const part of parts) {
    for (const child of Object.values(part)) if (typeof child === "object" && child) parts.push(child);
  }
  return parts.filter((part): part is Node => "kind" in part && "at" in part).sort((a, b) => a.at - b.at);
}

/** The names that a node may give to a function, which is then called by that name alone. */
function namesBoundBy(node: Node): string[] {
  switch (node.kind) {
    case "function":
      return [node.name, ...node.definition.parameters.map(({ name }) => name)];
    case "lambda":
      return node.definition.parameters.map(({ name }) => name);
    case "assign":
      return node.path.length > 0 || NEVER_A_FUNCTION.includes(node.value.kind) ? [] : [node.name];
    case "each":
      return [node.second ?? node.name];
    default:
      return [];
  }
}

/** The keys that a node may store a function under, which is then called as a method. */
function keysBoundBy(node: Node): string[] {
  if (node.kind === "map") return node.entries.map(([key]) => key);
  if (node.kind === "literal") return [String(node.value)];
  return node.kind === "assign" ? node.path.flatMap((step) => (step.kind === "field" ? step.name : [])) : [];
}

/** A script that asks `has_builtin("name")` knows that it may be missing, and goes round it. */
function nameAskedAbout(node: Node): string[] {
  const asked = node.kind === "call" && node.name === "has_builtin" ? node.args[0] : undefined;
  return asked?.kind === "literal" ? [String(asked.value)] : [];
}

function loadOf(node: Node): { loader: Loader; path?: Expression } | undefined {
  if (node.kind === "load") return node;
  return node.kind === "call" && node.name === "require" ? { loader: "require", path: node.args[0] } : undefined;
}

function refusal(file: ScriptFile, at: number, message: string, code = "FUNCTION_UNDEFINED"): MixError {
  const error = new MixError(message, code, { fatal: true });
  error.frames = [{ name: "<script>", file, at }];
  return error;
}

/** Reads a script with every file that it names by a literal path, and runs none of it. */
class Survey {
  readonly files: Surveyed[] = [];
  /** False if some file could not be read, and so may define anything. */
  complete = true;

  constructor(private readonly host: ScriptHost) {}

  add(file: ScriptFile, body: Block, names: Set<string>): void {
    const nodes = nodesOf(body);
    const surveyed = { file, nodes, names };
    this.files.push(surveyed);
    for (const node of nodes) {
      for (const name of namesBoundBy(node)) names.add(name);
      const load = loadOf(node);
      if (load?.path?.kind === "literal") this.follow(surveyed, node.at, load.loader, String(load.path.value));
      else if (load) this.complete = false;
    }
  }

  private follow(from: Surveyed, at: number, loader: Loader, name: string): void {
    const isModule = loader === "require";
    try {
      const path = findScriptFile(this.host, from.file, loader, name);
      if (this.files.some(({ file, names }) => file.path === path && (isModule || names === from.names))) return;
      // Reading a pipe here would use up what the script is to read.
      if (!statsOf(path)?.isFile()) throw new Error("not a file");
      const file = readScriptFile(path);
      this.add(file, parseProgram(file.source).body, isModule ? new Set() : from.names);
    } catch (error) {
      if (error instanceof MixError) throw error;
      if (error instanceof MixSyntaxError && error.leftOut) {
        throw refusal(from.file, at, `${loader}: '${name}': ${error.message}`, "PARSE_ERROR");
      }
      // The script may yet write that file, or catch its failure to load it.
      this.complete = false;
    }
  }
}

/**
 * Throws for the first call to a builtin that this engine lacks. Met only as it ran, it would leave a script half done.
 * `isDefined` tells the functions that exist already, for a file that is loaded by a computed path.
 */
export function refuseMissingBuiltins(
  host: ScriptHost,
  entry: ScriptFile,
  body: Block,
  isDefined: (name: string) => boolean = () => false,
): void {
  const survey = new Survey(host);
  // A module's functions also see these.
  const entryNames = new Set<string>();
  survey.add(entry, body, entryNames);
  const all = survey.files.flatMap(({ nodes }) => nodes);
  const members = new Set([...all.flatMap(namesBoundBy), ...all.flatMap(keysBoundBy)]);
  const askedAbout = new Set(all.flatMap(nameAskedAbout));
  const seesAll = survey.complete && !entry.loaded;
  for (const { file, nodes, names } of survey.files) {
    for (const node of nodes) {
      if (node.kind !== "call" && node.kind !== "method") continue;
      const { name, at } = node;
      const mayBeOwn = node.kind === "call" ? names.has(name) || entryNames.has(name) : members.has(name) || !seesAll;
      if (mayBeOwn || isDefined(name) || askedAbout.has(name)) continue;
      const reason = whyLeftOut(name) ?? (seesAll ? whyFamilyLeftOut(name) : undefined);
      if (reason) throw refusal(file, at, `undefined function '${name}': ${reason}`);
    }
  }
}
