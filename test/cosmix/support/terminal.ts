import type { Answer, Peer } from "./broker.ts";

const isId = (value) => Number.isInteger(value) && value >= 0;
const isAscii = (value) => typeof value === "string" && Buffer.byteLength(value) === value.length;
const optional = (check) => (value) => value === undefined || check(value);

const FIELDS = {
  "term.type": { text: isAscii, pane: optional(isId), tab: optional(isId), instance: optional(isId) },
  "term.tab.select": { id: isId },
  "term.tab.close": { id: isId },
  "term.pane.select": { id: isId },
  "term.pane.split": { dir: (value) => ["h", "horizontal", "v", "vertical"].includes(value) },
};

function invalid(message: string): never {
  throw new Error(JSON.stringify({ error_code: "INVALID_ARGUMENT", message }));
}

function notFound(what: string): never {
  throw new Error(`not-found: ${what}`);
}

function readBody(verb: string, text: string) {
  if (Buffer.byteLength(text) > 8192) throw new Error("request exceeds 8192 bytes");
  const body = JSON.parse(text || "{}");
  if (body?.constructor !== Object) invalid("the body must be an object");
  const fields = FIELDS[verb] ?? {};
  for (const key of Object.keys({ ...fields, ...body })) if (!fields[key]?.(body[key])) invalid(`bad ${key}`);
  return body;
}

/** CosMix Term's verbs over panes in memory, whose screens show what was typed. */
export function fakeTerminal(instance: number | undefined): Peer {
  let lastTab = 1;
  let lastPane = 1;
  let tabs = [{ id: 1, focus: 1, panes: [1] }];
  let current = tabs[0];
  const screens = {};
  const token = instance === undefined ? "" : ` instance=${instance}`;
  const where = (tab = current, pane = tab.focus) => `tab=${tab.id} pane=${pane} revision=9`;
  const tabOf = (id) => tabs.find((tab) => tab.id === id) ?? notFound(`tab id=${id}`);
  const removeTab = (closed) => {
    tabs = tabs.filter((tab) => tab !== closed);
    if (current === closed) current = tabs.at(-1);
  };

  const verbs = {
    INFO: () => `CosMix Term\ninstance=${instance} pid=900`,
    "term.tabs": () =>
      tabs
        .map(
          (tab) =>
            `id=${tab.id} active=${tab === current} title=my shell cols=80 rows=24 child_pid=901 revision=9${token}`,
        )
        .join("\n"),
    "term.panes": () =>
      current.panes
        .map(
          (id) =>
            `id=${id} active=${id === current.focus} cols=80 rows=24 child_pid=901 x=0 y=0 w=800 h=480 tab=${current.id} revision=9${token} pid=900`,
        )
        .join("\n"),
    "term.snapshot": () =>
      `${where()} cols=80 rows=24 cursor=0,0 child_pid=901 truncated=false lines_returned=24\n--- screen ---\n${screens[current.focus] ?? ""}`,
    "term.type": (body) => {
      if (!body.pane && !body.tab) invalid("pane or tab is required");
      if ("instance" in body && body.instance !== instance) {
        invalid(`instance ${body.instance} is not this term process`);
      }
      const pane = body.pane ?? tabOf(body.tab).focus;
      const tab = tabs.find(({ panes }) => panes.includes(pane)) ?? notFound(`pane id=${pane}`);
      screens[pane] = (screens[pane] ?? "") + body.text;
      return `DIAGNOSTIC synthetic keys queued ${where(tab, pane)}`;
    },
    "term.tab.new": () => {
      current = { id: ++lastTab, focus: ++lastPane, panes: [lastPane] };
      tabs.push(current);
      return `opened id=${current.id} ${where()} binding=granted`;
    },
    "term.tab.select": ({ id }) => {
      current = tabOf(id);
      return `selected id=${id} ${where()}`;
    },
    "term.tab.close": ({ id }) => {
      removeTab(tabOf(id));
      return `closed id=${id} ${tabs.length ? `remaining=${tabs.length}` : "last"} revision=9`;
    },
    "term.pane.split": ({ dir }) => {
      current.focus = ++lastPane;
      current.panes.push(lastPane);
      return `split id=${lastPane} dir=${dir[0]} ${where()}`;
    },
    "term.pane.select": ({ id }) => {
      current.focus = current.panes.includes(id) ? id : notFound(`pane id=${id}`);
      return `selected id=${id} ${where()}`;
    },
    "term.pane.close": () => {
      const tab = current;
      const closed = tab.focus;
      tab.panes = tab.panes.filter((id) => id !== closed);
      tab.focus = tab.panes[0];
      if (tab.panes.length === 0) removeTab(tab);
      return `closed id=${closed} ${tab.panes.length ? `panes=${tab.panes.length}` : "tab-closed"} tab=${tab.id} revision=9`;
    },
  };

  return ({ command, body }): Answer => {
    try {
      return { body: verbs[command](readBody(command, body)) };
    } catch (error) {
      return { rc: 10, body: error.message };
    }
  };
}
