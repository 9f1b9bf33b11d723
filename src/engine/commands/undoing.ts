import { changedFiles, commitTree, mergeTrees, signsCommits } from "../../host/git/commits.ts";
import { Git } from "../../host/git/git.ts";
import { isAncestor, setBranch, treeOfCommit } from "../../host/git/refs.ts";
import { Refusal } from "../../host/refusal.ts";
import { step } from "../contract/remedies.ts";
import { trailersFor, withTrailers } from "../integration/queue/message.ts";
import { integrationBranch } from "../model/branches.ts";
import { type Landed, landingsOf, statusOf, type WorkflowRecord } from "../model/workflow.ts";
import { listed } from "../session/prompts/send-backs.ts";
import { keepEnvironment } from "../store/owner.ts";
import { allStores, type WorkflowStore } from "../store/workflow-store.ts";
import type { Handlers } from "./handler.ts";
import { awaitOutcome } from "./steering.ts";
import { createWorkflow, workflowEnvironment } from "./workflow/create.ts";
import { locateWorkflow } from "./workflow/locate.ts";

const NAMED_COMMITS = 5;

function refuse(problem: string): never {
  throw new Refusal("conflict", `${problem} Nothing was changed.`);
}

/** A commit on top of a landing that takes back all of it but the record. */
async function inverseOf(git: Git, { from, to }: Landed): Promise<string> {
  const entriesOf = (commit: string): Promise<string[]> => git.fields(["ls-tree", "-z", commit]);
  const isRecord = (entry: string): boolean => entry.endsWith("\t.cosaw");
  const entries = [
    ...(await entriesOf(from)).filter((entry) => !isRecord(entry)),
    ...(await entriesOf(to)).filter(isRecord),
  ];
  const tree = await git.run(["mktree", "-z"], { input: entries.map((entry) => `${entry}\0`).join("") });
  return commitTree(git, { tree, parents: [to], message: "Undo" });
}

/** The target's tree without what the workflow landed, newest first. */
async function revertedTree(git: Git, record: WorkflowRecord, tip: string): Promise<string> {
  const { id, target } = record;
  let reverted = tip;
  for (const landing of landingsOf(record).toReversed()) {
    if (!(await isAncestor(git, landing.to, tip).catch(() => false)))
      refuse(`The commits of ${id} are no longer on ${target}.`);
    const { tree, conflicts } = await mergeTrees(git, reverted, await inverseOf(git, landing));
    if (conflicts.length > 0) {
      const log = [
        "--literal-pathspecs",
        "log",
        `-${NAMED_COMMITS}`,
        "--no-merges",
        "--no-show-signature",
        "--format=%h %s",
      ];
      const later = (await git.run([...log, `${landing.to}..${tip}`, "--", ...conflicts])).split("\n").join("; ");
      refuse(`Later work on ${target} is in the way, in ${listed(conflicts)}: ${later}. Undo that first.`);
    }
    reverted = await commitTree(git, { tree, parents: [reverted], message: "Undo" });
  }
  if ((await changedFiles(git, tip, reverted)).length === 0) refuse(`${target} has none of the changes of ${id}.`);
  return treeOfCommit(git, reverted);
}

function checkCanUndo(store: WorkflowStore): void {
  const record = store.read();
  const { id } = record;
  if (record.pull) refuse(`Workflow ${id} went by a pull request, so revert that: ${record.pr_url} .`);
  if (store.isSnapshot) refuse(`Workflow ${id} ran elsewhere, so only its commits are known here. Use git revert.`);
  if (statusOf(record) !== "merged")
    refuse(`Workflow ${id} is ${statusOf(record)}, and only a merged one can be undone.`);
  const earlier = allStores(store.repo)
    .flatMap((each) => each.readIfAble() ?? [])
    .find((each) => each.undoes === id && !each.undone_by && !["failed", "cancelled"].includes(statusOf(each)));
  if (earlier)
    refuse(
      `Workflow ${id} ${statusOf(earlier) === "merged" ? "has been" : "is being"} undone already, by ${earlier.id}.`,
    );
}

export const undoingHandlers: Handlers<"workflow_undo"> = {
  async workflow_undo(input, caller, { signal }) {
    const store = await locateWorkflow(caller, input);
    checkCanUndo(store);
    const { repo } = store;
    const record = store.read();
    const env = await workflowEnvironment(repo);
    const git = new Git(repo.root, env);
    const undo = await createWorkflow(repo, {
      purpose: `Undo: ${record.purpose}`,
      target: record.target,
      sandbox: record.options.sandbox,
      // A gate that held for that workflow alone holds for its undoing too.
      proposal: { gate: record.config.gate, setup: record.config.setup },
      origin: { undoes: record.id },
      async prepare({ id, base, config }, created) {
        const tree = await revertedTree(git, record, base);
        const words = `Revert "${record.purpose.replace(/\s+/g, " ")}"\n\nThis undoes the workflow ${record.id}.`;
        const commit = {
          tree,
          parents: [base],
          message: await withTrailers(git, words, trailersFor(id)),
          sign: await signsCommits(git),
        };
        await setBranch(
          git,
          integrationBranch(id),
          await commitTree(git, commit, { timeoutMs: config.timeouts.commit * 1000 }),
        );
        keepEnvironment(created, env);
        return [{ type: "landing_requested" }];
      },
    });
    const workflow = await awaitOutcome(caller, undo, { ...input, signal });
    if (workflow.status !== "failed") return workflow;
    throw new Refusal("conflict", workflow.need?.cause ?? "It was not undone.", [
      step("For the gate's output,", "workflow_gates", undo.id),
    ]);
  },
};
