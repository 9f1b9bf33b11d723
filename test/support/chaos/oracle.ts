/**
 * Judges a finished run by plain git, files, `ps` and what the model was sent. It imports nothing of the project's, so
 * that it cannot share a mistake with the engine.
 */
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface Written {
  phase: string;
  kind: string;
  path: string;
  content: string;
}

export interface Sent {
  /** Text that only this message holds. */
  text: string;
  /** Text that only its recipient's brief holds. */
  recipient: string;
  /** COSAW said that it was not delivered. */
  disowned?: boolean;
}

export interface Evidence {
  home: string;
  repo: string;
  env: Record<string, string>;
  target: string;
  /** The commands that must pass in a fresh clone: setup, then the gate. */
  checks: string[][];
  claimsMerged: boolean;
  /** The sentences that COSAW gave the person: reasons and errors. */
  said: string[];
  written: Written[];
  sent: Sent[];
  /** All that the model was told in each conversation, oldest first. */
  conversations: string[];
}

/** The kinds of file that an agent means to land. The others need only be kept. */
const ORDINARY = ["tracked", "untracked", "committed"];
const EXIT_MS = 15_000;

async function execute(command: string[], cwd: string, env: Evidence["env"]) {
  const child = Bun.spawn(command, { cwd, env, stdin: "ignore", stdout: "pipe", stderr: "pipe" });
  const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  return { code, stdout, stderr };
}

async function git({ repo, env }: Evidence, ...args: string[]) {
  const { code, stdout, stderr } = await execute(["git", ...args], repo, env);
  if (code !== 0) throw new Error(`The oracle's git ${args.join(" ")} failed: ${stderr}`);
  return stdout.split("\n").filter(Boolean);
}

const blobOf = (content: string) => Bun.SHA1.hash(`blob ${Buffer.byteLength(content)}\0${content}`, "hex");
const copiesOf = (text: string, within: string) => within.split(text).length - 1;
const describe = ({ phase, kind, path }: Written) => `phase ${phase}'s ${kind} file ${path}`;
const namedFolders = ({ said }: Evidence) => said.flatMap((sentence) => sentence.match(/\/[\w./-]*\w/g) ?? []);

async function lostFiles(evidence: Evidence) {
  // Not --all, which also counts the HEAD of every worktree.
  const reachable = new Set(await git(evidence, "rev-list", "--objects", "--no-object-names", "--glob=refs/*"));
  const isInNamedFolder = ({ path, content }: Written) =>
    namedFolders(evidence)
      .map((folder) => join(folder, path))
      .some((file) => existsSync(file) && readFileSync(file, "utf8") === content);
  return evidence.written
    .filter((file) => !reachable.has(blobOf(file.content)) && !isInNamedFolder(file))
    .map((file) => `lost: ${describe(file)} is in no ref and no named folder`);
}

async function unlandedFiles(evidence: Evidence) {
  if (!evidence.claimsMerged) return [];
  const landed = await git(evidence, "ls-tree", "-r", "--format=%(objectname) %(path)", evidence.target);
  return evidence.written
    .filter(({ kind, path, content }) => ORDINARY.includes(kind) && !landed.includes(`${blobOf(content)} ${path}`))
    .map((file) => `not landed: merged, but the target lacks ${describe(file)}`);
}

async function repeatedMerges(evidence: Evidence) {
  const merges = await git(evidence, "log", "--format=%s", "--grep=^Merge phase", evidence.target);
  return merges.filter((subject, index) => merges.indexOf(subject) < index).map((each) => `merged twice: ${each}`);
}

function misdeliveries({ sent, conversations, claimsMerged }: Evidence) {
  return sent.flatMap(({ text, recipient, disowned }) => {
    const holders = conversations.filter((conversation) => conversation.includes(text));
    if (holders.some((each) => copiesOf(text, each) > 1)) return [`repeated: one conversation holds "${text}" twice`];
    if (holders.some((each) => !each.includes(recipient))) return [`misdelivered: a bystander was told "${text}"`];
    // An earlier conversation may have been cut short, but the one that finished the work must have known.
    const last = conversations.findLast((conversation) => conversation.includes(recipient));
    const isMissed = claimsMerged && !disowned && !last?.includes(text);
    return isMissed ? [`unheard: the agent that finished was never told "${text}"`] : [];
  });
}

async function redPositions(evidence: Evidence) {
  const { home, env, checks, target } = evidence;
  const reflog = await git(evidence, "reflog", "--format=%H", target);
  const red = [];
  for (const commit of new Set([...(await git(evidence, "rev-parse", target)), ...reflog])) {
    const clone = mkdtempSync(join(home, "clone-"));
    await git(evidence, "clone", "--quiet", "--no-checkout", "--template=", ".", clone);
    await git(evidence, "-C", clone, "checkout", "--quiet", "--detach", commit);
    for (const command of checks) {
      const { code, stdout, stderr } = await execute(command, clone, env);
      if (code === 0) continue;
      red.push(`red: a fresh clone of a position of the target fails with "${(stdout + stderr).split("\n")[0]}"`);
      break;
    }
  }
  return red;
}

async function litter(evidence: Evidence) {
  const [branch, ...changes] = await git(evidence, "status", "--porcelain", "--branch", "--ignored");
  const worktrees = (await git(evidence, "worktree", "list", "--porcelain"))
    .flatMap((line) => line.match(/^worktree (.*)/)?.[1] ?? [])
    .filter((folder) => folder !== evidence.repo && !namedFolders(evidence).includes(folder));
  return [
    ...(branch === `## ${evidence.target}` ? [] : [`dirty: the user's checkout is on ${branch}`]),
    ...changes.map((change) => `dirty: the user's checkout has ${change}`),
    ...worktrees.map((folder) => `left behind: the worktree ${folder}, which nothing named`),
  ];
}

async function survivors({ home, env }: Evidence, patienceMs: number) {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const { stdout } = await execute(["ps", "axeww", "-o", "args="], "/", { PATH: env.PATH });
    const running = stdout.split("\n").filter((line) => `${line} `.includes(` HOME=${home} `));
    if (running.length === 0 || Date.now() >= deadline) {
      return running.map((line) => `still running: ${line.split(/ [A-Z_]+=/)[0]}`);
    }
    await Bun.sleep(100);
  }
}

/** One line for each broken promise. `patienceMs` is how long processes may take to exit. */
export async function judge(evidence: Evidence, patienceMs = EXIT_MS) {
  const broken = await survivors(evidence, patienceMs);
  for (const check of [lostFiles, unlandedFiles, repeatedMerges, misdeliveries, redPositions, litter]) {
    broken.push(...(await check(evidence)));
  }
  return broken;
}
