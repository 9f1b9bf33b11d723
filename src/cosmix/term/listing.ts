import Type, { type Static } from "typebox";
import { Refusal } from "../../host/refusal.ts";
import { quote } from "../../operation/validate.ts";
import { MAX_REPLY_BYTES } from "../reply-limit.ts";
import { TERM } from "./protocol.ts";

const Row = Type.Object(
  { id: Type.Integer() },
  {
    additionalProperties: true,
    description: "With active, cols, rows, child_pid and whatever else the terminal reports.",
  },
);

export const Listing = Type.Object({
  service: Type.String(),
  instance: Type.Union([Type.Integer(), Type.Null()], {
    description: "The terminal process's token, or null if it is too old to have one.",
  }),
  tabs: Type.Array(Row, { description: "Each also has a title." }),
  panes: Type.Array(Row, { description: "The active tab's. Each also has x, y, w and h." }),
});
export type Listing = Static<typeof Listing>;

type Row = Static<typeof Row> & { instance?: number };

/** A title is free text that any program can set, so it runs to the last ` cols=` and is never read for fields. */
const TITLE = / title=(.*)(?= cols=)/s;
const FIELD = /(?<!\S)(\w+)=(\S*)/g;

function fieldValue(key: string, text: string): unknown {
  if (key === "active") return text === "true";
  return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
}

function parseRow(line: string): Row {
  const title = line.match(TITLE)?.[1];
  const fields = [...line.replace(TITLE, "").matchAll(FIELD)];
  const row = Object.fromEntries(fields.map(([, key = "", text = ""]) => [key, fieldValue(key, text)]));
  if (!Number.isSafeInteger(row.id) || !Number.isSafeInteger(row.instance ?? 0)) {
    throw new Refusal("unavailable", `The terminal listed a row with no usable id or instance: ${quote(line)}.`);
  }
  return (title === undefined ? row : { ...row, title }) as Row;
}

function parseRows(text: string): Row[] {
  return text.split("\n").filter(Boolean).map(parseRow);
}

function requireWithinLimit(text: string): void {
  if (Buffer.byteLength(text) <= MAX_REPLY_BYTES) return;
  throw new Refusal("unavailable", "The terminal's listing is over 1 MiB. Close some tabs, and list again.");
}

/** Joins the answers to `term.tabs` and `term.panes`, which a restart between the two could have torn. */
export function parseListing(tabsText: string, panesText: string): Listing {
  requireWithinLimit(tabsText + panesText);
  const tabs = parseRows(tabsText);
  const panes = parseRows(panesText);
  const instances = new Set([...tabs, ...panes].map(({ instance }) => instance ?? null));
  if (instances.size > 1) {
    throw new Refusal(
      "conflict",
      "The tabs and panes came from different term processes: the terminal restarted during the listing. Nothing was changed. Call term_list again.",
    );
  }
  const [instance = null] = instances;
  const listing = { service: TERM, instance, tabs, panes };
  requireWithinLimit(JSON.stringify(listing));
  return listing;
}
