/** Parts of the full language that this engine names when it meets them, so that none is misread. */

export function leftOut(feature: string): string {
  return `${feature} is not supported by the embedded Mix engine; install cosmix's mix to use it`;
}

export const LEFT_OUT_KEYWORDS: ReadonlyMap<string, string> = new Map([
  ["on", "an 'on' handler"],
  ["source", "'source'"],
  ["include", "'include'"],
  ["alias", "'alias'"],
]);

const LEFT_OUT_FUNCTIONS: readonly [RegExp, string][] = [
  [/^(reply|subscribe|unsubscribe)$/, "serving the Bus"],
  [/^require$/, "loading modules"],
  [/^panic$/, "'panic'"],
  [/^(sum|avg)$/, "the prelude"],
  [/(^|_)(bytes?|buffer)(_|$)/, "working with bytes and buffers"],
  [/^https?_/, "HTTP"],
  [/^(tcp|udp|ws|socket)_/, "using sockets"],
  [/^ssh_/, "SSH"],
  [/^sql/, "SQLite"],
  [/^jq(_|$)/, "jq"],
  [/^(yaml|toml|xml|csv)_/, "this data format"],
  [/^(hash|hmac|sha\d+|md5|blake3)(_|$)/, "hashing"],
  [/^(validate|require_|expect_)/, "validation"],
  [/^sprintf$/, "'sprintf' (see 'fmt')"],
  [/^grapheme/, "counting graphemes"],
  [/^(bit_\w+|b(and|or|xor|not|shl|shr))$/, "bitwise arithmetic"],
  [/^a?(sin|cos|tan)[h2]?$/, "trigonometry"],
];

/** Why a function of this name is missing, if it belongs to a family that is known to be. */
export function whyLeftOut(name: string): string | undefined {
  if (/^(regex_|grep$)/.test(name)) return "it was removed from Mix; use re_match, re_find, re_replace or re_split";
  const feature = LEFT_OUT_FUNCTIONS.find(([pattern]) => pattern.test(name))?.[1];
  return feature && leftOut(feature);
}
