import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { homeFolder } from "../../../host/folders.ts";
import { loopbackPorts } from "../../../host/sandbox/addresses.ts";
import { confine } from "../../../host/sandbox/bubblewrap.ts";
import type { Mount, Policy } from "../../../host/sandbox/policy.ts";
import type { AgentNeeds, Launch } from "../../drivers/driver.ts";
import { outboxOf } from "../../store/outbox.ts";
import { CONFINED, INSIDE } from "./inside-paths.ts";
import { mounted, mountsOf } from "./mounts.ts";
import { placesOf, type Site } from "./places.ts";
import { registriesFor } from "./registries.ts";
import { filesOfProgram } from "./toolchains.ts";
import { variablesFor } from "./variables.ts";
import type { Orders } from "./warden.ts";

/** An agent's session, and what its program needs. */
export interface ConfinedAgent extends AgentNeeds {
  folder: string;
  /** It is a main session, whose tools run outside. */
  plans: boolean;
}

/** Noted when a checkout is made, where no agent can change it. */
export interface Origin {
  commit: string;
  registries: string[];
}

const PROXY_VARIABLES = /^(https?|no)_proxy$/i;

/** Turns what is to run in one checkout into what runs it in the sandbox. */
export class Confinement {
  constructor(private readonly site: Site) {}

  private get originPath(): string {
    return `${placesOf(this.site).gitDir}.json`;
  }

  get origin(): Origin | undefined {
    return readJsonIfWhole(this.originPath);
  }

  noteOrigin(commit: string, files: readonly string[]): void {
    const { config, env } = this.site;
    const words = [config.setup, config.gate, config.task_gate].flat(2).flatMap((word) => word.split(/\s/));
    writeJson(this.originPath, { commit, registries: registriesFor([...files, ...words], env) } satisfies Origin);
  }

  private wrap({ command, env }: Launch, more: Partial<Policy>, isAllowed?: (name: string) => boolean): Launch {
    const { site } = this;
    const { home, temp, exchange, sockets, blank } = placesOf(site);
    for (const folder of [home, temp, exchange, sockets]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(blank, "");
    const listed = site.config.sandbox?.env ?? [];
    const { passed, onlyInside } = variablesFor(env, (name) => listed.includes(name) || isAllowed?.(name) === true);
    // pnpm would otherwise put its store in the checkout, since it cannot link from the home to there.
    const store = join(homeFolder(env), ".pnpm-store");
    const variables = { ...onlyInside, TMPDIR: "/tmp", pnpm_config_store_dir: store, ...more.variables };
    const mounts = [...mountsOf(site, env), ...(more.mounts ?? [])];
    return { command: confine({ cwd: site.path, ...more, mounts, variables }, command, site.env), env: passed };
  }

  /** For the engine's own git, which needs no network. */
  offline(launch: Launch, cwd: string): Launch {
    return this.wrap(launch, { cwd, mounts: mounted("write", [placesOf(this.site).exchange]) });
  }

  private agentMounts({ folder, mounts, programs }: ConfinedAgent, [program = ""]: readonly string[]): Mount[] {
    mkdirSync(outboxOf(folder), { recursive: true });
    const readable = [
      folder,
      ...[program, ...programs].flatMap((each) => filesOfProgram(each, homeFolder(this.site.env))),
    ];
    return [...mounted("read", readable), ...mounted("write", [outboxOf(folder)]), ...mounts];
  }

  /** Under a warden, who stays outside and is the only way to the network. */
  online({ command, env }: Launch, agent?: ConfinedAgent): Launch {
    const { repo, config, program, workflowId, path } = this.site;
    const { sockets } = placesOf(this.site);
    const rules = [...(this.origin?.registries ?? []), ...(config.sandbox?.network ?? []), ...(agent?.hosts ?? [])];
    const id = crypto.randomUUID().slice(0, 8);
    const inner = [...program, "confined", id, loopbackPorts(rules).join(), ...command];
    const policy: Partial<Policy> = {
      interactive: agent !== undefined,
      mounts: [
        { path: INSIDE.sockets, source: sockets, access: "read" },
        ...(agent ? this.agentMounts(agent, command) : []),
      ],
      variables: agent && { ...agent.variables, [CONFINED]: id },
    };
    const isAllowed = (name: string): boolean => PROXY_VARIABLES.test(name) || agent?.login.test(name) === true;
    const confined = this.wrap({ command: inner, env }, policy, isAllowed);
    const session = agent && { folder: agent.folder, plans: agent.plans, unremarkable: agent.unremarkable };
    const location = { root: repo.root, git_dir: repo.gitDir, home: repo.home };
    const orders: Orders = { id, sockets, rules, repo: location, workflowId, path, session };
    return { command: [...program, "warden", JSON.stringify(orders), ...confined.command], env: confined.env };
  }
}
