import { BlockList, isIP } from "node:net";

/** Pure: which hosts and addresses a confined program may reach. */

export interface Destination {
  host: string;
  port: number;
}

const WEB_PORTS = [80, 443];

/** This machine, and the addresses at which a cloud hands out its credentials. */
const INWARD = new BlockList();
for (const range of [
  ...["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "100.100.100.200/32", "168.63.129.16/32"],
  ...["::/127", "fe80::/10", "fd00:ec2::254/128"],
]) {
  const [address = "", bits] = range.split("/");
  INWARD.addSubnet(address, Number(bits), isIP(address) === 6 ? "ipv6" : "ipv4");
}

export function isInward(address: string): boolean {
  return INWARD.check(address, isIP(address) === 6 ? "ipv6" : "ipv4");
}

function plainHost(host: string): string {
  const plain = host.toLowerCase().replace(/\.$/, "");
  return ["127.0.0.1", "[::1]"].includes(plain) ? "localhost" : plain;
}

/** A rule is a name, `*.` and a name, or an address, with or without a port. */
function parseRule(rule: string): { host: string; port?: number } {
  const [, host = rule, port] = rule.match(/^(.*):(\d+)$/) ?? [];
  return { host: plainHost(host), port: port ? Number(port) : undefined };
}

/** A rule with no port allows only the web's. */
export function allows(rules: readonly string[], { host, port }: Destination): boolean {
  const wanted = plainHost(host);
  return rules.map(parseRule).some((rule) => {
    const isHost = rule.host.startsWith("*.") ? wanted.endsWith(rule.host.slice(1)) : wanted === rule.host;
    return isHost && (rule.port ? rule.port === port : WEB_PORTS.includes(port));
  });
}

/** A name that is allowed may still not lead back to this machine, unless it is this machine's own. */
export function mayResolveTo(host: string, address: string): boolean {
  return plainHost(host) === "localhost" || !isInward(address);
}

/** The rule that would allow it. */
export function ruleFor({ host, port }: Destination): string {
  return WEB_PORTS.includes(port) && plainHost(host) !== "localhost" ? plainHost(host) : `${plainHost(host)}:${port}`;
}

/** The rule for a web address. Undefined if the text is none. */
export function ruleForUrl(text: string): string | undefined {
  const url = URL.parse(text.trim());
  const usual = { "http:": 80, "https:": 443 }[url?.protocol ?? ""];
  return url && usual ? ruleFor({ host: url.hostname, port: Number(url.port) || usual }) : undefined;
}

/** The ports of this machine that the rules open. Inside, each is at the same address as outside. */
export function loopbackPorts(rules: readonly string[]): number[] {
  return [...new Set(rules.map(parseRule).flatMap(({ host, port }) => (host === "localhost" && port ? port : [])))];
}

/** The proxy that this host itself must use for a destination, by the usual variables. */
export function upstreamFor({ host }: Destination, env: Record<string, string | undefined>): string | undefined {
  const wanted = plainHost(host);
  const exempt = (env.no_proxy ?? env.NO_PROXY ?? "").split(/[\s,]+/).map((each) => each.replace(/^\*?\./, ""));
  const isExempt = ["localhost", ...exempt].some((each) => each === "*" || `.${wanted}`.endsWith(`.${each}`));
  const proxy = env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY;
  return isExempt || !proxy ? undefined : proxy.replace(/^(?!\w+:\/\/)/, "http://");
}
