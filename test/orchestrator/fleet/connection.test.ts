import { expect, test } from "bun:test";
import { join } from "node:path";
import { nkeys } from "@nats-io/transport-node";
import { run } from "../../../src/host/program.ts";
import { Connection } from "../../../src/orchestrator/fleet/connection.ts";
import { encode } from "../../../src/orchestrator/fleet/protocol.ts";
import { readFleetSettings, readWorkerSettings } from "../../../src/orchestrator/fleet/settings.ts";
import { openStreams } from "../../../src/orchestrator/fleet/streams.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { until } from "../../support/until.ts";
import { serveApi } from "../support/api.ts";
import { startNats } from "./support/nats.ts";
import { createOperator } from "./support/operator.ts";

/** Connects and sets up the streams, and returns the fleet's lease in seconds. */
async function leaseOf(env: Record<string, string>) {
  const settings = readFleetSettings(env);
  await using connection = await Connection.open(settings, "test", () => {});
  return (await openStreams(connection, settings)).leaseMs / 1000;
}

test("the lease is 30 seconds until somebody sets it, and then stays so", async () => {
  await using nats = await startNats();
  const env = { COSAW_NATS_URL: nats.url };
  expect(await Promise.all([leaseOf(env), leaseOf(env), leaseOf(env)])).toEqual([30, 30, 30]);
  expect(await leaseOf({ ...env, COSAW_LEASE_SECONDS: "5" })).toBe(5);
  expect(await leaseOf(env)).toBe(5);
  expect(await leaseOf({ ...env, COSAW_LEASE_SECONDS: "300" })).toBe(300);
});

test("the queue takes 1,000 waiting workers and 2,000 running workflows, past the server's defaults", async () => {
  await using nats = await startNats();
  const settings = readFleetSettings({ COSAW_NATS_URL: nats.url, COSAW_LEASE_SECONDS: "600" });
  await using connection = await Connection.open(settings, "test", () => {});
  const { jobs, enqueue } = await openStreams(connection, settings);
  const thousand = [...Array(1000).keys()];
  for (const turn of [1, 2]) {
    const pulls = thousand.map(() => jobs.next({ expires: 170_000 }));
    await until("every pull to wait", async () => (await jobs.info()).num_waiting === 1000);
    // In turn: each publish has a deadline, which a burst of a thousand can miss on a busy host.
    for (const index of thousand) await enqueue({ id: `w${index}`, turn });
    await Promise.all(pulls);
  }
  expect((await jobs.info()).num_ack_pending).toBe(2000);
});

test("the list of workers has each once, however often it writes", async () => {
  await using nats = await startNats();
  await using api = await serveApi({ COSAW_NATS_URL: nats.url });
  const settings = readFleetSettings({ COSAW_NATS_URL: nats.url });
  await using connection = await Connection.open(settings, "test", () => {});
  const { roster } = await openStreams(connection, settings);
  const ids = [...Array(200).keys()].map((index) => `w${index}`);
  const beat = () => Promise.all(ids.map((id) => roster.put(id, encode({ id }))));
  await beat();
  for (let round = 0; round < 10; round++) {
    const [{ body }] = await Promise.all([api.get("/api/workers"), beat().then(beat)]);
    expect(body.map(({ id }) => id).sort()).toEqual(ids.toSorted());
  }
});

test("a user and password come from their variables or the URL, and no error repeats them", async () => {
  await using nats = await startNats('authorization { user: fleet, password: "p@ss/word" }');
  const given = { COSAW_NATS_URL: nats.url, COSAW_NATS_USER: "fleet" };
  expect(await leaseOf({ ...given, COSAW_NATS_PASSWORD: "p@ss/word" })).toBe(30);
  expect(await leaseOf({ COSAW_NATS_URL: nats.url.replace("//", "//fleet:p%40ss%2Fword@") })).toBe(30);
  const { message } = await leaseOf({ COSAW_NATS_URL: nats.url.replace("//", "//fleet:wrong@") }).catch((e) => e);
  expect(message).toContain("COSAW_NATS_PASSWORD");
  expect(message).not.toContain("wrong");
});

test("a token is sent", async () => {
  await using nats = await startNats("authorization { token: made-up }");
  expect(await leaseOf({ COSAW_NATS_URL: nats.url, COSAW_NATS_TOKEN: "made-up" })).toBe(30);
  await expect(leaseOf({ COSAW_NATS_URL: nats.url })).rejects.toThrow("COSAW_NATS_TOKEN");
});

test("a .creds file signs in, unless it is another account's or is missing", async () => {
  const { config, credentials } = createOperator();
  await using nats = await startNats(config);
  const leaseWith = (file: string) => leaseOf({ COSAW_NATS_URL: nats.url, COSAW_NATS_CREDS: file });
  expect(await leaseWith(credentials())).toBe(30);
  await expect(leaseWith(credentials(nkeys.createAccount()))).rejects.toThrow("Check COSAW_NATS_CREDS");
  await expect(leaseWith("/nowhere/user.creds")).rejects.toThrow("/nowhere/user.creds");
});

test("TLS checks the server and can show a certificate, and tls:// never falls back to plain text", async () => {
  const folder = scratchFolder("tls");
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  await run(["openssl", ...request.split(" "), "-keyout", key, "-out", cert]);
  await using nats = await startNats(
    `tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true, timeout: 30 }`,
  );
  const client = {
    COSAW_NATS_URL: `tls://127.0.0.1:${nats.port}`,
    COSAW_NATS_CERT: cert,
    COSAW_NATS_KEY: key,
  };
  expect(await leaseOf({ ...client, COSAW_NATS_CA: cert })).toBe(30);
  await expect(leaseOf(client)).rejects.toThrow(/self.signed.*COSAW_NATS_CA/);

  await using plain = await startNats();
  await expect(leaseOf({ COSAW_NATS_URL: `tls://127.0.0.1:${plain.port}` })).rejects.toThrow(/tls/i);
});

test.each([
  [{ COSAW_NATS_URL: "" }, "Set COSAW_NATS_URL"],
  [{ COSAW_NATS_URL: "https://nats.test" }, "must be nats://"],
  [{ COSAW_REPO_ALLOW: " , " }, "needs COSAW_REPO_ALLOW"],
  [{ COSAW_LEASE_SECONDS: "30s" }, "COSAW_LEASE_SECONDS holds"],
  [{ COSAW_WORKER_SLOTS: "0" }, "COSAW_WORKER_SLOTS holds"],
])("a worker refuses %j", (wrong, message) => {
  const env = { COSAW_NATS_URL: "nats.test:4222", COSAW_REPO_ALLOW: "/srv/git", ...wrong };
  expect(() => readWorkerSettings(env)).toThrow(message);
});

test("an orchestrator starts while NATS is down, says so, and joins when it is up", async () => {
  await using nats = await startNats();
  await nats.down();
  await using api = await serveApi({ COSAW_NATS_URL: nats.url, COSAW_REPO_ALLOW: "/srv/git" });
  const { status, body } = await api.get("/api/workers");
  expect([status, body.error.message]).toEqual([503, expect.stringContaining("Cannot connect to NATS")]);
  await nats.up();
  await until("the fleet", async () => (await api.get("/api/workers")).status === 200);
  expect((await api.post("/api/workflows", { repo_url: "/srv/other.git", prompt: "Go" })).status).toBe(403);
});

test("without COSAW_NATS_URL nothing of NATS is loaded", async () => {
  await using nats = await startNats();
  const program = `
    const { serveApi } = await import(${JSON.stringify(join(import.meta.dir, "../support/api.ts"))});
    const api = await serveApi(JSON.parse(process.argv[1]));
    const { body } = await api.get("/api/workers");
    console.log(JSON.stringify([body, Object.keys(require.cache).some((path) => path.includes("@nats-io"))]));
    await api[Symbol.asyncDispose]();
    process.exit();`;
  const serveWith = async (settings: object) => {
    const env = { PATH: process.env.PATH, TMPDIR: scratchFolder("tmp") };
    return JSON.parse((await run([process.execPath, "-e", program, JSON.stringify(settings)], { env })).stdout);
  };
  expect(await serveWith({})).toEqual([[], false]);
  expect(await serveWith({ COSAW_NATS_URL: nats.url })).toEqual([[], true]);
});
