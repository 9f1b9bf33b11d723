import Type, { type Static } from "typebox";
import { messageOf, Refusal } from "../../host/refusal.ts";
import { closed } from "../../operation/closed.ts";
import { validate } from "../../operation/validate.ts";

export const TERM = "term";
const MAX_REQUEST_BYTES = 8192;
/** How a terminal says that a request carried another process's instance token. */
export const WRONG_INSTANCE = "is not this term process";

export function Id(description?: string) {
  return Type.Integer({
    minimum: 0,
    maximum: Number.MAX_SAFE_INTEGER,
    description,
    expected: "a whole number, as term_list gives it",
  });
}

export const Direction = Type.Enum(["h", "horizontal", "v", "vertical"], {
  type: "string",
  description: "The direction of a split.",
});

const BODIES = {
  "term.tabs": closed({}),
  "term.panes": closed({}),
  "term.snapshot": closed({}),
  "term.type": closed({
    pane: Type.Optional(Id()),
    tab: Type.Optional(Id()),
    instance: Type.Optional(Id()),
    text: Type.String({
      pattern: "^[\\x00-\\x7f]*$",
      expected: "ASCII, which is all that a terminal can type",
    }),
  }),
  "term.tab.new": closed({}),
  "term.tab.select": closed({ id: Id() }),
  "term.tab.close": closed({ id: Id() }),
  "term.pane.split": closed({ dir: Direction }),
  "term.pane.select": closed({ id: Id() }),
  "term.pane.close": closed({}),
};

export type Verb = keyof typeof BODIES;
export type TermRequest = { [V in Verb]: { verb: V; body: Static<(typeof BODIES)[V]> } }[Verb];
export type TypeBody = Static<(typeof BODIES)["term.type"]>;

export const VERBS = Object.keys(BODIES) as Verb[];

/** A refusal in the shape that a terminal gives its own. */
export function invalidArgument(message: string): Refusal {
  return new Refusal("invalid", JSON.stringify({ error_code: "INVALID_ARGUMENT", message }));
}

export function checkSelector({ pane, tab }: Pick<TypeBody, "pane" | "tab">): void {
  if (pane === undefined && tab === undefined) {
    throw invalidArgument("pane or tab is required: typing never defaults to the focused pane. Nothing was typed.");
  }
  if (pane === 0 || tab === 0) throw invalidArgument("pane and tab ids count from 1. Nothing was typed.");
}

function parseBody(text: string): unknown {
  const size = Buffer.byteLength(text);
  if (size > MAX_REQUEST_BYTES) {
    throw new Error(
      `request exceeds ${MAX_REQUEST_BYTES} bytes (${size} with its JSON syntax): send the text in parts.`,
    );
  }
  try {
    return JSON.parse(text || "{}");
  } catch {
    throw new Error("the body must be a JSON object.");
  }
}

/** A terminal's rules for a body. The tools apply them before they send, and the local terminal on arrival. */
export function readRequest(verb: Verb, text: string): TermRequest {
  let request: TermRequest;
  try {
    request = { verb, body: validate(BODIES[verb], parseBody(text), verb) } as TermRequest;
  } catch (error) {
    throw invalidArgument(`${messageOf(error)} The terminal is untouched.`);
  }
  if (request.verb === "term.type") checkSelector(request.body);
  return request;
}
