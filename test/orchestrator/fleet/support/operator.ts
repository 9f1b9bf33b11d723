import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { nkeys } from "@nats-io/transport-node";
import { scratchFolder } from "../../../support/scratch.ts";

type Key = ReturnType<typeof nkeys.createUser>;

const UNLIMITED = { subs: -1, data: -1, payload: -1 };

function jwt(issuer: Key, subject: Key, claims: object) {
  const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const body = { iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...claims, version: 2 } };
  const text = `${encoded({ typ: "JWT", alg: "ed25519-nkey" })}.${encoded(body)}`;
  return `${text}.${Buffer.from(issuer.sign(Buffer.from(text))).toString("base64url")}`;
}

/** What `nsc` would make: a server's configuration with one account, and `.creds` files. */
export function createOperator() {
  const [operator, system, fleet] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createAccount()];
  const account = (key: Key, limits: object) =>
    `${key.getPublicKey()}: "${jwt(operator, key, { type: "account", limits: { ...UNLIMITED, conn: -1, ...limits } })}"`;
  const jetStream = { mem_storage: -1, disk_storage: -1, streams: -1, consumer: -1 };
  return {
    config: [
      `operator: "${jwt(operator, operator, { type: "operator" })}"`,
      `system_account: ${system.getPublicKey()}`,
      "resolver: MEMORY",
      `resolver_preload: { ${account(system, {})}, ${account(fleet, jetStream)} }`,
    ].join("\n"),

    /** The path of a new user's file. The user is the fleet's, unless another account signs for it. */
    credentials(issuer = fleet) {
      const user = nkeys.createUser();
      const block = (name: string, text: string) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n\n`;
      const path = join(scratchFolder("creds"), "user.creds");
      writeFileSync(
        path,
        block("NATS USER JWT", jwt(issuer, user, { type: "user", ...UNLIMITED })) +
          block("USER NKEY SEED", Buffer.from(user.getSeed()).toString()),
      );
      return path;
    },
  };
}
