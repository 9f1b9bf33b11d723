import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sharedFiles } from "../../engine/contract/home.ts";
import type { Task } from "../../engine/contract/shapes.ts";
import { readText } from "../../host/files.ts";
import type { SessionKey } from "./protocol.ts";

const FIELDS_WITH_SESSIONS = new Set(["session", "main_session", "from", "to"]);
const OWNER_FILE = "fleet-workflow";

/**
 * Each worker names its sessions without knowing of the others, so two may both have a phase-1-docs. Here a
 * session has one name, which nothing else on this orchestrator has, and which it keeps from worker to worker.
 */
export class SessionNames {
  private readonly folder: string;

  constructor(home: string) {
    this.folder = sharedFiles(home).sessions;
  }

  nameOf({ workflow_id: id, role, phase, slug }: SessionKey): string {
    if (role === "main") return `main-${id}`;
    if (role === "reviewer") return `review-${slug}-${id}`;
    const plain = `phase-${phase}-${slug}`;
    return this.ownerOf(plain, id) === id ? plain : `${plain}-${Bun.SHA256.hash(id, "hex").slice(0, 10)}`;
  }

  /** A worker's answer about these tasks, with their names here. */
  translate<T>(answer: T, tasks: readonly Task[]): T {
    const names = new Map<unknown, string>(tasks.map((task) => [task.session, this.nameOf(task)]));
    const rename = (field: string, value: unknown): unknown =>
      FIELDS_WITH_SESSIONS.has(field) ? (names.get(value) ?? value) : value;
    return JSON.parse(JSON.stringify(answer, rename));
  }

  /** Takes the name if it is free, in the way that this host's engine takes its own. */
  private ownerOf(name: string, id: string): string | undefined {
    const folder = join(this.folder, name);
    const isNew = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined;
    if (isNew) writeFileSync(join(folder, OWNER_FILE), id, { flush: true });
    return readText(join(folder, OWNER_FILE));
  }
}
