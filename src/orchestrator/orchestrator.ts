import { join } from "node:path";
import { KeyGuard } from "../engine/contract/key-guard.ts";
import type { CosawBackend } from "./backend/backend.ts";
import { Backends } from "./backend/backends.ts";
import { CliBackend } from "./backend/cli.ts";
import { withHostPaths } from "./backend/host-paths.ts";
import { McpBackend } from "./backend/mcp.ts";
import { Store } from "./database/store.ts";
import { Feed } from "./events/feed.ts";
import type { Log } from "./log.ts";
import { Monitor } from "./metrics/monitor.ts";
import { Sampler } from "./metrics/sampler.ts";
import { repeat } from "./repeat.ts";
import { Briefs } from "./service/briefs.ts";
import { Idempotency } from "./service/idempotency.ts";
import { Launcher } from "./service/launcher.ts";
import { LostWorkflows } from "./service/lost.ts";
import { Mirror } from "./service/mirror.ts";
import { Tasks } from "./service/tasks.ts";
import { Workflows } from "./service/workflows.ts";
import type { Settings } from "./settings.ts";
import { PathMap } from "./workspace/path-map.ts";
import { Workspaces } from "./workspace/workspaces.ts";

/** The engine reports its changes at once. This is the net under that, for reports that never arrive. */
const CATCH_UP_MS = 5000;
const SAMPLE_MS = 1000;

/** Everything that the orchestrator does, without HTTP. Routes and pages are thin layers over it. */
export interface Orchestrator extends AsyncDisposable {
  settings: Settings;
  log: Log;
  backends: Backends;
  feed: Feed;
  mirror: Mirror;
  monitor: Monitor;
  workspaces: Workspaces;
  launcher: Launcher;
  workflows: Workflows;
  tasks: Tasks;
  briefs: Briefs;
  keyGuard: KeyGuard;
  /** Starts catching up with the engine, and sampling its agents. */
  start(): void;
}

function localBackend({ backend, env }: Settings, log: Log): CosawBackend {
  return backend === "cli" ? new CliBackend(env) : new McpBackend(env, log);
}

export function createOrchestrator(settings: Settings, log: Log): Orchestrator {
  const stack = new AsyncDisposableStack();
  const store = stack.use(new Store(join(settings.home, "orchestrator.db")));
  const paths = new PathMap(settings.pathMap);
  const backends = stack.use(new Backends(withHostPaths(localBackend(settings, log), paths)));
  const feed = new Feed(store.lastEventId());
  const mirror = new Mirror(store, feed, paths, backends);
  const lost = new LostWorkflows(settings.home, store.workflows, mirror, backends.local);
  const monitor = stack.use(new Monitor(store, feed, new Sampler(settings.home)));
  const workspaces = new Workspaces(settings, paths);
  const idempotency = new Idempotency(store.keys);
  const briefs = new Briefs(store.briefs);
  return {
    settings,
    log,
    backends,
    feed,
    mirror,
    monitor,
    workspaces,
    briefs,
    launcher: new Launcher({ store, backends, mirror, workspaces, briefs, idempotency }),
    workflows: new Workflows(mirror, idempotency, lost, settings.home),
    tasks: new Tasks(mirror),
    keyGuard: new KeyGuard(),
    start() {
      stack.use(repeat("catch_up", CATCH_UP_MS, log, async () => lost.search(await mirror.catchUp())));
      stack.use(repeat("sample", SAMPLE_MS, log, () => monitor.sample()));
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}
