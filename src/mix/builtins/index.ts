import { BITWISE } from "./bitwise.ts";
import { type Builtin, type BuiltinTable, takes } from "./builtin.ts";
import { BYTES } from "./bytes.ts";
import { HASHES } from "./crypto/hashes.ts";
import { SECRETS } from "./crypto/secrets.ts";
import { CHANGES } from "./files/changes.ts";
import { INSPECTING } from "./files/inspecting.ts";
import { LISTING } from "./files/listing.ts";
import { LOCKS } from "./files/locks.ts";
import { READING } from "./files/reading.ts";
import { SQLITE } from "./files/sqlite.ts";
import { STREAMS } from "./files/streams.ts";
import { WRITING } from "./files/writing.ts";
import { FORMAT } from "./format.ts";
import { DATASTAR } from "./formats/datastar.ts";
import { JSON_AND_DATA } from "./formats/json.ts";
import { MAIL_HEADERS } from "./formats/mail-headers.ts";
import { TABLES } from "./formats/tables.ts";
import { TOML } from "./formats/toml.ts";
import { URLS } from "./formats/urls.ts";
import { XML } from "./formats/xml.ts";
import { YAML } from "./formats/yaml.ts";
import { GETOPT } from "./getopt.ts";
import { HIGHER_ORDER } from "./higher-order.ts";
import { LISTS } from "./lists.ts";
import { MAPS } from "./maps.ts";
import { MATH } from "./math.ts";
import { PRELUDE } from "./prelude.ts";
import { BACKGROUND } from "./processes/background.ts";
import { COMMANDS } from "./processes/commands.ts";
import { PIPELINES } from "./processes/pipelines.ts";
import { PROGRAMS } from "./processes/programs.ts";
import { REGEX } from "./regex.ts";
import { STRINGS } from "./strings.ts";
import { SYSTEM } from "./system.ts";
import { DELIMITERS } from "./text/delimiters.ts";
import { ESCAPES } from "./text/escapes.ts";
import { PATHS } from "./text/paths.ts";
import { SPRINTF } from "./text/sprintf.ts";
import { UNITS } from "./text/units.ts";
import { TIME } from "./time.ts";
import { TYPES } from "./types.ts";
import { VALIDATION } from "./validation/validate.ts";

const LANGUAGE: BuiltinTable = {
  require: { required: 1, most: 1, loads: true },
  has_builtin: takes(1, (args) => BUILTINS.has(args.text(0)) && !Object.hasOwn(PRELUDE, args.text(0))),
};

/** The tables that are about files, programs and the machine. */
export const REACHING_OUT = [
  BACKGROUND,
  CHANGES,
  COMMANDS,
  INSPECTING,
  LISTING,
  LOCKS,
  PIPELINES,
  PROGRAMS,
  READING,
  SQLITE,
  STREAMS,
  SYSTEM,
  WRITING,
];

const ALL = [
  LANGUAGE,
  BITWISE,
  BYTES,
  DATASTAR,
  DELIMITERS,
  ESCAPES,
  FORMAT,
  GETOPT,
  HASHES,
  HIGHER_ORDER,
  JSON_AND_DATA,
  LISTS,
  MAIL_HEADERS,
  MAPS,
  MATH,
  PATHS,
  PRELUDE,
  REGEX,
  SECRETS,
  SPRINTF,
  STRINGS,
  TABLES,
  TIME,
  TOML,
  TYPES,
  UNITS,
  URLS,
  VALIDATION,
  XML,
  YAML,
  ...REACHING_OUT,
];

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(ALL.flatMap((table) => Object.entries(table)));
