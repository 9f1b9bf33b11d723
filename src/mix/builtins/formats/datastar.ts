import { encodeJson } from "../../values/encoding.ts";
import { textOf } from "../../values/text.ts";
import { linesOf } from "../../values/unicode.ts";
import { isCollection, MixList } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";

const MODES = ["outer", "inner", "remove", "replace", "prepend", "append", "before", "after"] as const;

/** A server-sent event. Every line of a field is labelled, so that no content can begin an event of its own. */
function frame(event: string, fields: Record<string, string | false>): string {
  const lines = Object.entries(fields).flatMap(([name, text]) =>
    linesOf((text || "").replace(/\r\n?/g, "\n")).map((line) => `data: ${name} ${line}\n`),
  );
  return `event: datastar-${event}\n${lines.join("")}\n`;
}

function patchElements(args: Arguments): string {
  const options = args.options(1, ["selector", "mode", "view_transition"]);
  const mode = options.choice("mode", MODES);
  const selector = textOf(options.value("selector") ?? "");
  if (/[\r\n]/.test(selector)) throw options.invalid("selector", "one line");
  if (mode === "remove" && selector === "") throw options.error("the mode 'remove' needs a selector");
  return frame("patch-elements", {
    selector,
    mode: mode !== "outer" && mode,
    useViewTransition: options.flag("view_transition") && "true",
    elements: mode !== "remove" && args.text(0),
  });
}

function patchSignals(args: Arguments): string {
  const signals = args.value(0);
  if (typeof signals !== "string" && !isCollection(signals)) throw args.mismatch(0, "a map, a list or JSON text");
  return frame("patch-signals", {
    onlyIfMissing: args.options(1, ["only_if_missing"]).flag("only_if_missing") && "true",
    signals: typeof signals === "string" ? signals : encodeJson(signals),
  });
}

export const DATASTAR: BuiltinTable = {
  ds_patch_elements: takes([1, 2], patchElements),
  ds_patch_signals: takes([1, 2], patchSignals),
  ds_sse: takes(1, (args) => {
    const given = args.value(0);
    const events = given instanceof MixList ? given.items : [given];
    if (events.some((event) => typeof event !== "string"))
      throw args.error("each event must be a string", "TYPE_MISMATCH");
    return events.join("");
  }),
};
