import { generateKeyPairSync, randomInt } from "node:crypto";
import { MixMap } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";

/** Without `O` and `o`, which are mistaken for zero. */
const ALPHABET = "ABCDEFGHIJKLMNPQRSTUVWXYZabcdefghijklmnpqrstuvwxyz0123456789";
const CHARACTER_CLASSES = [/[A-Z]/, /[a-z]/, /\d/];
const BCRYPT_HASH = /^\$2[abxy]\$(0[4-9]|[12]\d|3[01])\$[./A-Za-z\d]{53}$/;
const BCRYPT_MAX_BYTES = 72;
const ED25519_KEY_BYTES = 32;

function randomPassword(args: Arguments): string {
  const length = args.has(0) ? args.integerWithin(0, 3, 1024) : 16;
  for (;;) {
    const password = Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
    if (CHARACTER_CLASSES.every((pattern) => pattern.test(password))) return password;
  }
}

function passwordOf(args: Arguments): string {
  if (Buffer.byteLength(args.string(0)) <= BCRYPT_MAX_BYTES) return args.string(0);
  throw args.error(`bcrypt reads only ${BCRYPT_MAX_BYTES} bytes of a password`, "VALUE_OUT_OF_RANGE");
}

function dkimKeygen(args: Arguments): MixMap {
  const algorithm = args.text(0);
  if (algorithm !== "rsa" && algorithm !== "ed25519") throw args.error(`use rsa or ed25519, not '${algorithm}'`);
  if (algorithm === "ed25519" && args.has(1)) throw args.error("an ed25519 key has only one size");
  const { publicKey, privateKey } =
    algorithm === "rsa"
      ? generateKeyPairSync("rsa", { modulusLength: args.has(1) ? args.integerWithin(1, 1024, 4096) : 2048 })
      : generateKeyPairSync("ed25519");
  const encoded = publicKey.export({ type: "spki", format: "der" });
  // RFC 8463 publishes the bare key.
  const published = (algorithm === "rsa" ? encoded : encoded.subarray(-ED25519_KEY_BYTES)).toString("base64");
  return MixMap.of({
    algorithm,
    private_pem: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
    public_b64: published,
    dns_txt_record: `v=DKIM1; k=${algorithm}; p=${published}`,
  });
}

export const SECRETS: BuiltinTable = {
  uuid: takes(0, () => crypto.randomUUID()),
  random_password: takes([0, 1], randomPassword),
  password_hash: takes([1, 2], (args) => {
    const cost = args.has(1) ? args.integerWithin(1, 4, 31) : 12;
    return args.attempt(() => Bun.password.hashSync(passwordOf(args), { algorithm: "bcrypt", cost }));
  }),
  password_verify: takes(2, (args) => {
    if (!BCRYPT_HASH.test(args.string(1))) throw args.error("the second argument is not a bcrypt hash");
    return args.attempt(() => Bun.password.verifySync(passwordOf(args), args.string(1), "bcrypt"));
  }),
  dkim_keygen: takes([1, 2], dkimKeygen),
};
