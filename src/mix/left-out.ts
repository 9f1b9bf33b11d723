/** Parts of the full language that this engine names when it meets them, so that none is misread. */

export function leftOut(feature: string): string {
  return `${feature} is not supported by the embedded Mix engine; install cosmix's mix to use it`;
}

const FEATURES: Record<string, string> = {
  "serving the Bus": "reply subscribe unsubscribe noded_register bus_reconnect is_reload_candidate",
  "publishing a topic": "publish",
  "a service of an embedding daemon": "bus_call db_query db_exec jmap jmap_upload",
  HTTP: "http_get http_post http_request",
  SSH: "ssh_run ssh_must ssh_mix ssh_mix_many ssh_exec",
  "sending mail": "send_mail",
  "using the network": `dns_lookup udp_send udp_recv ws_connect ws_send ws_recv ws_close
    tcp_connect tcp_send tcp_recv tcp_recv_line tcp_close`,
  "the interactive shell's help": "help",
  "asking for the version of cosmix's mix": "mix_version script_version",
  jq: "jq jq_all",
  "working with tar archives": "tar_list tar_pack tar_unpack",
};

const FEATURE_OF: ReadonlyMap<string, string> = new Map(
  Object.entries(FEATURES).flatMap(([feature, names]) => names.split(/\s+/).map((name) => [name, feature] as const)),
);

const REMOVED = ["grep", "regex_match", "regex_find", "regex_replace", "regex_split"];

/** Why a function of this name is missing, if the full language is known to have it. */
export function whyLeftOut(name: string): string | undefined {
  if (REMOVED.includes(name)) {
    return "it was removed from Mix; use re_match, re_find, re_replace, re_split or grep_lines, with the text first";
  }
  const feature = FEATURE_OF.get(name);
  return feature && leftOut(feature);
}

/** For a name that nothing defines: the full language keeps adding to these families. */
export function whyFamilyLeftOut(name: string): string | undefined {
  return /^(https?|ssh|tcp|udp|ws|socket)_/.test(name) ? leftOut("using the network") : undefined;
}
