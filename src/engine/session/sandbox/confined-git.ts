import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFiles, listFolder } from "../../../host/files.ts";
import { Git } from "../../../host/git/git.ts";
import { endMarked } from "../../../host/processes/index.ts";
import type { Environment } from "../../../host/program.ts";
import type { Launch } from "../../drivers/driver.ts";
import { shortHash } from "../../store/owner.ts";
import { Confinement } from "./confinement.ts";
import { INSIDE } from "./inside-paths.ts";
import { placesOf, type Site } from "./places.ts";

/** Not the task's own mark, since a person may be reading a diff while its agent is restarted. */
const GIT_MARK = "COSAW_GIT_MARK";

function markOf(site: Site): string {
  return shortHash(placesOf(site).gitDir);
}

/** If bubblewrap is killed as it starts, as it is when its caller dies, its other half waits for it for ever. */
export async function endStrandedGit(site: Site): Promise<void> {
  await endMarked(GIT_MARK, markOf(site));
}

/** Git LFS keeps a file's content beside the objects. One that is not what its name says is passed over. */
async function copyLargeFiles(from: string, to: string): Promise<void> {
  for (const name of listFiles(from).filter(
    (each) => /^\w\w\/\w\w\/\w{64}$/.test(each) && !existsSync(join(to, each)),
  )) {
    const draft = join(to, `${name}.${process.pid}.tmp`);
    mkdirSync(dirname(draft), { recursive: true });
    copyFileSync(join(from, name), draft, constants.COPYFILE_FICLONE);
    const hash = new Bun.CryptoHasher("sha256");
    for await (const bytes of Bun.file(draft).stream()) hash.update(bytes);
    if (hash.digest("hex") === basename(name)) renameSync(draft, join(to, name));
    else rmSync(draft);
  }
}

/** Git in a sandboxed checkout, whose config and hooks an agent can write. Only objects ever come out of it. */
export class ConfinedGit extends Git {
  constructor(
    private readonly site: Site,
    folder: string,
    env: Environment,
    /** The repo's hooks are to run, and may need the network. */
    private readonly isOnline = false,
  ) {
    super(folder, env);
  }

  override in(folder: string): Git {
    return new ConfinedGit(this.site, folder, this.env, this.isOnline);
  }

  protected override launchOf(command: string[], env: Environment): Launch {
    const confinement = new Confinement(this.site);
    const { gitDir } = placesOf(this.site);
    const launch = { command, env: { ...env, [GIT_MARK]: markOf(this.site) } };
    if (this.isOnline) return confinement.online(launch);
    return confinement.offline(launch, this.folder === gitDir ? INSIDE.gitDir : this.folder);
  }

  override get tempFolder(): string {
    const { exchange } = placesOf(this.site);
    mkdirSync(exchange, { recursive: true, mode: 0o700 });
    return exchange;
  }

  override async pathOf(name: string): Promise<string> {
    const path = join(placesOf(this.site).gitDir, name);
    // The engine would follow it from outside.
    if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
      throw new Error(`git's ${name} has become a link`);
    return path;
  }

  override async share(object: string): Promise<string> {
    const { repo, env } = this.site;
    const known = new Confinement(this.site).origin?.commit;
    if (object === known) return object;
    const { gitDir } = placesOf(this.site);
    const stem = `shared-${crypto.randomUUID()}`;
    const input = [object, ...(known ? [`^${known}`] : [])].map((line) => `${line}\n`).join("");
    try {
      const name = await this.run(["pack-objects", "--quiet", "--revs", "--local", join(INSIDE.gitDir, stem)], {
        input,
      });
      const pack = readFileSync(await this.pathOf(`${stem}-${basename(name)}.pack`));
      await copyLargeFiles(join(gitDir, "lfs", "objects"), join(repo.gitDir, "lfs", "objects"));
      await new Git(repo.root, env).run(["unpack-objects", "-q", "--strict"], { input: pack });
    } finally {
      for (const file of listFolder(gitDir).filter((each) => each.startsWith(stem))) rmSync(join(gitDir, file));
    }
    return object;
  }
}
