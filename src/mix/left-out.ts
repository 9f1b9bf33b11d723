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

/** The rest of the full language's builtins. */
const OTHERS = new Set(
  `access after_last base64_decode base64_encode before_last between bus_call bus_reconnect cbrt chdir chmod chown clamp
  constant_time_eq copy copy_tree count_of db_exec db_query display_width dkim_keygen dns_lookup ds_patch_elements
  ds_patch_signals ds_sse duration_format e exp flock format_number freeze funlock get_or getopt gid grep_lines groups head
  help hostname html_escape hypot ini_parse jmap jmap_upload kill last_index_of line_count ln log log10 log2 lpad_w markdown
  markdown_escape noded_register nonblank parse_form parse_query path_parts pi pid platform process_alive publish
  random_password read_json read_jsonl read_link read_stdin readline realpath relative_time remove_dir rename replace_first
  rpad_w rsplit_once run_argv_must run_pipeline run_pipeline_must run_stream sanitize shell_quote sign spawn split_once stat
  strip_prefix strip_suffix symlink tail uid url_decode url_encode url_parse uuid walk which word_wrap word_wrap_w
  write_new`.split(/\s+/),
);

/** Why a function of this name is missing, if the full language is known to have it. */
export function whyLeftOut(name: string): string | undefined {
  if (/^(regex_|grep$)/.test(name)) return "it was removed from Mix; use re_match, re_find, re_replace or re_split";
  const feature = LEFT_OUT_FUNCTIONS.find(([pattern]) => pattern.test(name))?.[1];
  return feature || OTHERS.has(name) ? leftOut(feature ?? "this builtin") : undefined;
}
