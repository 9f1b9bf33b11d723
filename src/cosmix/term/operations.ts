import Type from "typebox";
import { closed } from "../../operation/closed.ts";
import { operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { Listing } from "./listing.ts";
import { Direction, Id, invalidArgument, type TermRequest } from "./protocol.ts";

const define = operationsOn<CosmixContext>();
const Reply = Type.String({ description: "The terminal's reply." });

function required<T>(value: T | undefined, field: string, op: string): T {
  if (value === undefined) throw invalidArgument(`${field} is required for op ${op}. Nothing was sent.`);
  return value;
}

const termList = define({
  name: "term_list",
  description:
    "List the terminal's tabs, and the panes of its active tab. Call this before term_type: it gives the pane ids, and the service and instance that they belong to.",
  input: closed({}),
  output: Listing,
  readOnly: true,
  run: (_input, { term }, { signal }) => term.list(signal),
});

const termSnapshot = define({
  name: "term_snapshot",
  description: "Read the screen of the terminal's active pane, with its size, cursor and process id.",
  input: closed({}),
  output: Reply,
  readOnly: true,
  run: (_input, { term }, { signal }) => term.perform({ verb: "term.snapshot", body: {} }, signal),
});

const termType = define({
  name: "term_type",
  description:
    "Type keys into one pane of the terminal that term_list last listed. Give pane or tab: typing never defaults to the focused pane, and a terminal that restarted since the listing refuses. Diagnostic input, not an authenticated API.",
  input: closed({
    text: Type.String({ description: "ASCII, up to about 8,100 bytes. A newline is Enter." }),
    pane: Type.Optional(Id("The pane to type into. The safe selector.")),
    tab: Type.Optional(Id("A tab, meaning whichever of its panes is active on delivery.")),
    service: Type.Optional(Type.String({ description: "As term_list returned it. Defaults to the last listing's." })),
    instance: Type.Optional(
      Type.Union([Id(), Type.Null()], {
        description: "As term_list returned it. Defaults to the last listing's.",
      }),
    ),
  }),
  output: Reply,
  run: (typing, { term }, { signal }) => term.type(typing, signal),
});

const termTab = define({
  name: "term_tab",
  description: "Open, select or close a tab of the terminal. Closing the last tab quits the terminal.",
  input: closed({
    op: Type.Enum(["new", "select", "close"], { type: "string", description: "What to do." }),
    id: Type.Optional(Id("The tab to select or close.")),
  }),
  output: Reply,
  run({ op, id }, { term }, { signal }) {
    if (op === "new") return term.perform({ verb: "term.tab.new", body: {} }, signal);
    return term.perform({ verb: `term.tab.${op}`, body: { id: required(id, "id", op) } }, signal);
  },
});

const termPane = define({
  name: "term_pane",
  description:
    "Split or close the active pane, or select another pane of the active tab. Closing a tab's last pane closes the tab.",
  input: closed({
    op: Type.Enum(["split", "select", "close"], { type: "string", description: "What to do." }),
    dir: Type.Optional(Direction),
    id: Type.Optional(Id("The pane to select.")),
  }),
  output: Reply,
  run({ op, dir, id }, { term }, { signal }) {
    const perform = (request: TermRequest): Promise<string> => term.perform(request, signal);
    if (op === "split") return perform({ verb: "term.pane.split", body: { dir: required(dir, "dir", op) } });
    if (op === "select") return perform({ verb: "term.pane.select", body: { id: required(id, "id", op) } });
    // Ignoring the id would close whichever pane has the focus, in place of the one that was named.
    if (id !== undefined) {
      throw invalidArgument(
        "op close takes no id: it closes the active pane, so select the pane first. Nothing was sent.",
      );
    }
    return perform({ verb: "term.pane.close", body: {} });
  },
});

export const termOperations = [termList, termSnapshot, termType, termTab, termPane];
