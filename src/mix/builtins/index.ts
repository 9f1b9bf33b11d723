import type { Builtin } from "./builtin.ts";
import { DATA } from "./data.ts";
import { FILES } from "./files.ts";
import { FORMAT } from "./format.ts";
import { HIGHER_ORDER } from "./higher-order.ts";
import { LISTS } from "./lists.ts";
import { MAPS } from "./maps.ts";
import { MATH } from "./math.ts";
import { REGEX } from "./regex.ts";
import { STRINGS } from "./strings.ts";
import { SYSTEM } from "./system.ts";
import { TIME } from "./time.ts";
import { TYPES } from "./types.ts";

const TABLES = [TYPES, STRINGS, LISTS, MAPS, HIGHER_ORDER, MATH, DATA, REGEX, FORMAT, TIME, FILES, SYSTEM];

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(TABLES.flatMap((table) => Object.entries(table)));
