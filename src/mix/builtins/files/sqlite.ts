import { Database, type SQLQueryBindings } from "bun:sqlite";
import type { ScriptHost } from "../../host.ts";
import { perScript } from "../../resources.ts";
import { isInt64 } from "../../values/text.ts";
import { MixBytes, MixList, MixMap, typeOf, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";
import { onPath } from "./on-path.ts";

/** A handle is a place in this list, from 1. A closed one is left empty, and never given out again. */
const databasesOf = perScript<(Database | undefined)[]>(
  () => [],
  (databases) => {
    for (const database of databases) database?.close();
  },
);

function open(args: Arguments, host: ScriptHost): number {
  const mode = args.optionalText(1) ?? "ro";
  if (!["ro", "r", "rw"].includes(mode)) throw args.error(`the mode is "rw" or "ro", not '${mode}'`, "OPTION_INVALID");
  const inMemory = args.text(0) === ":memory:";
  return onPath(args, host, (path) => {
    const database = new Database(inMemory ? ":memory:" : path, mode === "rw" ? { create: true } : { readonly: true });
    const handle = databasesOf(host).push(database);
    if (mode === "rw") database.run("PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL");
    return handle;
  });
}

function databaseOf(args: Arguments, host: ScriptHost): Database {
  const database = databasesOf(host)[args.number(0) - 1];
  if (!database) throw args.error(`${args.text(0)} is not an open database`);
  return database;
}

function toBinding(args: Arguments, value: Value): SQLQueryBindings {
  if (value instanceof MixBytes) return value.data;
  if (typeof value === "number" && isInt64(value)) return BigInt(value);
  if (typeof value !== "object" || value === null) return value;
  throw args.error(`a ${typeOf(value)} cannot be bound`, "TYPE_MISMATCH");
}

function fromColumn(column: unknown): Value {
  return column instanceof Uint8Array ? `<blob ${column.length} bytes>` : (column as Value);
}

function execute(args: Arguments, host: ScriptHost): Value {
  const given = args.value(2);
  const parameters = given instanceof MixList ? given.items : args.values.slice(2);
  using statement = databaseOf(args, host).prepare<unknown, SQLQueryBindings[]>(args.text(1));
  const bindings =
    given === null && statement.paramsCount === 0 ? [] : parameters.map((value) => toBinding(args, value));
  if (bindings.length !== statement.paramsCount) {
    throw args.error(
      `the statement has ${statement.paramsCount} placeholders, but ${bindings.length} values were given`,
    );
  }
  // SQLite reads only the first statement, and the rest must not be dropped in silence.
  if (hasSecondStatement(args.text(1))) throw args.error("give one statement at a time");
  const names = statement.columnNames;
  if (names.length === 0) return MixMap.of({ affected: statement.run(...bindings).changes });
  const rowOf = (row: unknown[]): MixMap => new MixMap(new Map(names.map((name, at) => [name, fromColumn(row[at])])));
  return new MixList(statement.values(...bindings).map(rowOf));
}

const QUOTED = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[\s\S]*?\*\//g;

function hasSecondStatement(sql: string): boolean {
  const bare = sql.replace(QUOTED, " ");
  const isTrigger = /^\s*create\s+(temp\w*\s+)?trigger\b/i.test(bare);
  return (isTrigger ? /;\s*end\s*;\s*\w/i : /;\s*\w/).test(bare);
}

export const SQLITE: BuiltinTable = {
  sqlopen: takes([1, 2], open),
  sqlexec: takes([2, 3], (args, host) => args.attempt(() => execute(args, host))),
  sqlclose: takes(1, (args, host) => {
    databaseOf(args, host).close();
    databasesOf(host)[args.number(0) - 1] = undefined;
    return null;
  }),
};
