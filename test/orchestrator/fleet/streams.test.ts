import { expect, test } from "bun:test";
import { Connection } from "../../../src/orchestrator/fleet/connection.ts";
import { readFleetSettings } from "../../../src/orchestrator/fleet/settings.ts";
import { openStreams } from "../../../src/orchestrator/fleet/streams.ts";
import { startNats } from "./support/nats.ts";

test("an account that requires a size for each stream is told so, and not to turn JetStream on", async () => {
  const account = "{ jetstream: { max_bytes_required: true }, users: [{ user: fleet, password: made-up }] }";
  await using nats = await startNats(`accounts { A: ${account} }`);
  const settings = readFleetSettings({
    COSAW_NATS_URL: nats.url,
    COSAW_NATS_USER: "fleet",
    COSAW_NATS_PASSWORD: "made-up",
  });
  await using connection = await Connection.open(settings, "test", () => {});
  await expect(openStreams(connection, settings)).rejects.toThrow("an account without max_bytes_required");
});
