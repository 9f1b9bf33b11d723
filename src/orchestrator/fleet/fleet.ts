import type { Msg } from "@nats-io/transport-node";
import type { CommandName, InputOf, OutputOf } from "../../engine/contract/commands/index.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import type { FleetBackend } from "../backend/backend.ts";
import { Denial } from "../denial.ts";
import type { Orchestrator } from "../orchestrator.ts";
import { repeat } from "../repeat.ts";
import type { FleetWorker } from "../shapes.ts";
import { FleetCommands } from "./commands.ts";
import { Connection } from "./connection.ts";
import { Follower } from "./follower.ts";
import { decode, type Samples, SUBJECTS } from "./protocol.ts";
import { SessionNames } from "./session-names.ts";
import { type FleetSettings, readFleetSettings } from "./settings.ts";
import { openStreams, type Streams } from "./streams.ts";

const RETRY_MS = 500;

interface Link {
  connection: Connection;
  streams: Streams;
  commands: FleetCommands;
}

/** The orchestrator's end of the fleet. It keeps no state of its own, and serves local work while NATS is away. */
export class Fleet implements FleetBackend {
  private readonly settings: FleetSettings;
  private readonly names: SessionNames;
  private readonly following: Disposable;
  private linking?: Promise<Link>;
  private reading?: { upSince?: number; follower: Follower };

  constructor(private readonly orchestrator: Pick<Orchestrator, "settings" | "log" | "mirror" | "monitor">) {
    this.settings = readFleetSettings(orchestrator.settings.env);
    this.names = new SessionNames(orchestrator.settings.home);
    this.following = repeat("fleet", RETRY_MS, orchestrator.log, () => this.follow());
  }

  call<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
    return this.withLink(({ commands }) => commands.call(name, input)) as Promise<OutputOf<Name>>;
  }

  workers(): Promise<FleetWorker[]> {
    return this.withLink(({ streams }) => streams.workers());
  }

  private async withLink<T>(work: (link: Link) => Promise<T>): Promise<T> {
    const link = await this.link();
    link.connection.requireUp();
    try {
      return await work(link);
    } catch (error) {
      if (error instanceof Refusal || error instanceof Denial) throw error;
      throw new Refusal(
        "unavailable",
        `The fleet failed to answer (${messageOf(error)}). It may have taken effect, so look before you repeat it.`,
      );
    }
  }

  private link(): Promise<Link> {
    this.linking ??= this.connect().catch((error: unknown) => {
      this.linking = undefined;
      throw error;
    });
    return this.linking;
  }

  private async connect(): Promise<Link> {
    const { settings, names } = this;
    const { log, mirror } = this.orchestrator;
    await using stack = new AsyncDisposableStack();
    const connection = stack.use(await Connection.open(settings, "phase-orchestrator", log));
    const streams = await openStreams(connection, settings);
    connection.nats.subscribe(SUBJECTS.metrics, {
      callback: (error, message) => {
        if (!error) this.guarded(() => this.recordSamples(message));
      },
    });
    log("info", "fleet_connected", { lease_seconds: streams.leaseMs / 1000 });
    stack.move();
    const commands = new FleetCommands({ connection, streams, mirror, names, repoAllow: settings.repoAllow });
    return { connection, streams, commands };
  }

  /** The bucket holds each workflow's latest entry, so reading it from the start is also how to catch up. */
  private async follow(): Promise<void> {
    const { connection, commands } = await this.link();
    connection.requireUp();
    const { upSince } = connection;
    if (!this.reading || this.reading.upSince !== upSince) {
      // A server that comes back may have come back empty.
      const { ledger } = await openStreams(connection, this.settings);
      this.reading = { upSince, follower: new Follower(connection, ledger.entries, this.orchestrator.log) };
    }
    await this.reading.follower.follow((change) => this.guarded(() => commands.record(decode(change))));
  }

  private recordSamples(message: Msg): void {
    const points = decode<Samples>(message).points.map(({ of, point }) => ({
      ...point,
      session: this.names.nameOf(of),
      workflow_id: of.workflow_id,
    }));
    this.orchestrator.monitor.record(points);
  }

  /** One message that cannot be read must not stop those behind it. */
  private guarded(take: () => void): void {
    try {
      take();
    } catch (error) {
      this.orchestrator.log("warn", "fleet_message_skipped", { message: messageOf(error) });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.following[Symbol.dispose]();
    const link = await this.linking?.catch(() => undefined);
    await link?.connection[Symbol.asyncDispose]();
  }
}
