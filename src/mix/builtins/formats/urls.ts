import { MixMap, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";

function parseUrl(args: Arguments): Value {
  const url = URL.parse(args.text(0));
  if (!url) throw args.error(`'${args.text(0)}' is not an absolute URL`);
  return MixMap.of({
    scheme: url.protocol.slice(0, -1),
    host: url.hostname,
    port: url.port === "" ? null : Number(url.port),
    path: url.pathname,
    query: url.search.slice(1),
    fragment: url.hash.slice(1),
  });
}

/** A `%` that begins no escape stays as it is. */
function decode(text: string): string {
  const textOfEscapes = (escapes: string): string => Buffer.from(escapes.replaceAll("%", ""), "hex").toString();
  return text.replaceAll("+", " ").replace(/(%[\da-f]{2})+/gi, textOfEscapes);
}

/** Escapes all but RFC 3986's unreserved characters. */
function encode(text: string): string {
  const escaped = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*]/g, escaped);
}

const parseQuery = takes(1, (args) => new MixMap(new Map(new URLSearchParams(args.text(0)))));

export const URLS: BuiltinTable = {
  url_parse: takes(1, parseUrl),
  url_decode: takes(1, (args) => decode(args.text(0))),
  url_encode: takes(1, (args) => encode(args.text(0))),
  parse_query: parseQuery,
  parse_form: parseQuery,
};
