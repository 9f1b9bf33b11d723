/** The person at the terminal, who runs commands, remembers what COSAW said, and follows its advice. */
import { readFileSync, statSync } from "node:fs";
import type { Sandbox } from "../sandbox.ts";
import { until } from "../until.ts";
import { judge, type Sent, type Written } from "./oracle.ts";
import { COMMANDS } from "./project.ts";

/** Only turns a hang into a message. */
export const PATIENCE = "--timeout=150";
const ADVICE = /cosaw-mcp (workflow-run|workflow-land|task-retry|task-merge) ([\w-]+)/;
const UNREAD = /never read the message from \w+ of [^\s,]+(?:, nor (\d+) more)?/;

export const sessionOf = (phase: string) => `phase-${phase}-chaos`;
export const briefMark = (phase: string) => `This is brief ${phase}.`;

function reasonsIn(output): string[] {
  return [output?.reason, ...(output?.phases ?? []).map(({ reason }) => reason)].filter(Boolean);
}

/** Each request repeats its conversation so far, so a copy that is later compacted away still counts. */
function modelLog({ requests }: Sandbox) {
  const told = requests.map(({ turns }) => turns.filter(({ role }) => role === "user").map(({ text }) => text));
  return told.map((texts) => texts.join("\n"));
}

/** The fake agent has no model, and writes down what one would have been told. */
function fakeTranscripts({ home }: Sandbox) {
  return [
    ...new Bun.Glob("**/????????-????-????-????-????????????.jsonl").scanSync({ cwd: home, dot: true, absolute: true }),
  ]
    .toSorted((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs)
    .map((file) => readFileSync(file, "utf8"));
}

/** A reviewer is shown every brief. */
const isAnAgentsWork = (conversation: string) => !conversation.includes("# Review this work");

interface Planned {
  phase: string;
  work: string;
  after?: string[];
  checks?: string[][];
}

export class Person {
  workflow = "";
  /** Each command and its outcome, for whoever has to explain a broken promise. */
  readonly diary: string[] = [];
  private readonly said: string[] = [];
  private readonly sent: Sent[] = [];

  constructor(
    readonly box: Sandbox,
    private readonly env: object = {},
  ) {}

  /** The command's output, or undefined if it failed without any. */
  async run(...args: string[]) {
    const { code, stdout, stderr } = await this.box.attempt(args, { env: this.env });
    const output = stdout.endsWith("\n") ? JSON.parse(stdout) : undefined;
    const sentences = [...new Set([...reasonsIn(output), stderr.trim()])].filter(Boolean);
    this.said.push(...sentences);
    this.diary.push([`${args[0]}: exit ${code}`, output?.status, ...sentences].filter(Boolean).join(" | "));
    return output;
  }

  async plan(phases: Planned[]) {
    this.workflow = (await this.box.cosaw("workflow-create", "Chaos")).id;
    for (const { phase, work, after = [] } of phases) {
      const order = after.length > 0 ? ["--after", after.join(",")] : [];
      await this.box.cosaw("phase-add", this.workflow, phase, "chaos", this.briefFor(phase, work), ...order);
    }
  }

  /** Returns the workflow's id. */
  async start(phases: Planned[], ...flags: string[]) {
    const plan = phases.map(({ phase, work, after, checks }) => ({
      phase,
      slug: "chaos",
      brief: this.briefFor(phase, work),
      after,
      checks,
    }));
    return (await this.box.startPlan(plan, ...flags)).id;
  }

  private briefFor(phase: string, work: string) {
    this.sent.push({ text: briefMark(phase), recipient: briefMark(phase) });
    return `${briefMark(phase)}\nRUN: ${work}`;
  }

  /** A message that was refused, or whose command died, need not arrive. It must still not arrive twice. */
  async send(phase: string) {
    const text = `This is correction ${this.sent.length}.`;
    const accepted = await this.run("task-send", sessionOf(phase), text);
    this.sent.push({ text, recipient: briefMark(phase), disowned: !accepted });
  }

  async runToRest() {
    return (await this.run("workflow-run", this.workflow)) && this.run("workflow-wait", this.workflow, PATIENCE);
  }

  /** Told to look at a terminal, a person would find nothing to answer there, and wait for COSAW to see that too. */
  private watch() {
    const hasGoneOn = async () => (await this.box.cosaw("workflow-get", this.workflow)).status !== "needs_input";
    return until("a terminal that shows no dialog to be used again", hasGoneOn);
  }

  /** Does as the reasons say until the workflow has merged, or hands it to the supervisor where they say nothing. */
  async recover(retries: number) {
    let workflow = await this.run("workflow-get", this.workflow);
    for (let retry = 0; retry < retries && workflow?.status !== "merged"; retry++) {
      if (reasonsIn(workflow).join(" ").includes("cosaw-mcp attach")) await this.watch();
      const advice = reasonsIn(workflow).join(" ").match(ADVICE)?.slice(1) ?? ["workflow-run", this.workflow];
      await this.run(...advice);
      // A task that was launched by hand would wait for task-merge.
      if (advice[0] === "task-retry") await this.run("workflow-run", this.workflow);
      workflow = await this.run("workflow-wait", this.workflow, PATIENCE);
    }
    return workflow;
  }

  /** Only the last word counts, since a retry must bring back what a cancelled agent never read. */
  private isDisowned(message: Sent, workflow) {
    const { reason } = workflow?.phases.find(({ phase }) => briefMark(phase) === message.recipient) ?? {};
    const [admission, more = 0] = reason?.match(UNREAD) ?? [];
    const accepted = this.sent.filter(({ recipient, disowned }) => recipient === message.recipient && !disowned);
    const unread = admission ? accepted.slice(-1 - Number(more)) : [];
    return message.disowned || unread.includes(message);
  }

  /** Every promise that was broken, the promise to finish among them. */
  async askOracle(workflow, written: Written[]) {
    const { box, said } = this;
    const broken = await judge({
      home: box.home,
      repo: box.repo,
      env: box.env,
      target: "main",
      checks: [COMMANDS.setup, COMMANDS.gate],
      claimsMerged: workflow?.status === "merged",
      said,
      written,
      sent: this.sent.map((message) => ({ ...message, disowned: this.isDisowned(message, workflow) })),
      conversations: (box.requests.length > 0 ? modelLog(box) : fakeTranscripts(box)).filter(isAnAgentsWork),
    });
    if (written.length === 0) broken.push("idle: no agent wrote anything");
    if (workflow?.status !== "merged") broken.push(`stuck: it ends ${workflow?.status}. ${reasonsIn(workflow)[0]}`);
    return broken;
  }
}
