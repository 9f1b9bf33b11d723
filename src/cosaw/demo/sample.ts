import type { ConfigFile } from "../../engine/contract/config-file.ts";
import { bash, cosawTool, finish, type Scene, say } from "./scenes.ts";
import type { Reply } from "./scripted-model.ts";

export const GOAL = "add rate limiting and document it";

/** An allow-list in place of skipping permissions, which Claude Code refuses to do as root. */
const CONFIG: ConfigFile = {
  gate: ["sh", "run-tests.sh"],
  agent: { permission_mode: "dontAsk", allowed_tools: ["Bash"] },
};

/** A tiny service in shell, so that the demo needs no toolchain. */
export const SAMPLE_FILES: Record<string, string> = {
  ".cosaw/config.json": `${JSON.stringify(CONFIG, null, 2)}\n`,
  "README.md": "# greeter\n\n`sh greet.sh NAME` greets someone.\n",
  "greet.sh": 'echo "Hello, $1"\n',
  "tests/greet.sh": '[ "$(sh greet.sh world)" = "Hello, world" ] || { echo "FAIL: the greeting is wrong"; exit 1; }\n',
  "run-tests.sh": 'for test in tests/*.sh; do sh "$test" || exit 1; echo "ok $test"; done\n',
};

const PHASES = [
  {
    phase: "1",
    slug: "limiter",
    brief:
      "Add `limit.sh COUNT`, which succeeds while COUNT is within the limit of **3** requests.\n\n" +
      "- You own `limit.sh` and `tests/limit.sh`.",
    checks: [["sh", "-c", "sh limit.sh 3 && ! sh limit.sh 4"]],
  },
  {
    phase: "2",
    slug: "request-log",
    brief: "Add `log.sh NAME`, which prints one log line for a request.\n\n" + "- You own `log.sh` and `tests/log.sh`.",
    checks: [["sh", "-c", "sh log.sh world | grep -q world"]],
  },
  {
    phase: "3",
    slug: "docs",
    after: ["1"],
    brief: "Document the rate limit in `README.md`, as phase 1 built it.\n\n- You own `README.md`.",
    checks: [["grep", "-q", "Rate limit", "README.md"]],
  },
];

function write(path: string, text: string): Reply {
  return bash(`cat > ${path} <<'END'\n${text}\nEND`);
}

const LIMIT_TEST = [
  'sh limit.sh 3 || { echo "FAIL: request 3 is within the limit, but was refused"; exit 1; }',
  '! sh limit.sh 4 || { echo "FAIL: request 4 is over the limit, but was allowed"; exit 1; }',
].join("\n");

export const SCENES: Scene[] = [
  // First, because a reviewer's prompt quotes the briefs that cue the other scenes.
  {
    cue: "# Review this work",
    steps: [
      bash("for count in 1 3 4 50; do sh limit.sh $count && echo $count allowed || echo $count refused; done"),
      cosawTool("report_review", {
        verdict: "approve",
        summary: "Requests 1 and 3 are allowed, 4 and 50 are refused, and the README says so.",
      }),
      say("Approved."),
    ],
  },
  {
    cue: "# Plan this goal",
    steps: [
      bash("ls . tests && cat README.md"),
      ...PHASES.map((phase) => cosawTool("phase_add", phase)),
      cosawTool("workflow_run"),
      say("Three phases are running; the docs wait for the limiter."),
    ],
  },
  {
    cue: "Add `limit.sh COUNT`",
    // Off by one, with a test that misses it. The gate passes, and the phase's check catches it.
    steps: [
      write("limit.sh", '[ "$1" -lt 3 ]'),
      write("tests/limit.sh", "sh limit.sh 1"),
      ...finish("Add a limit of 3 requests"),
    ],
  },
  {
    cue: "Your phase's check (",
    within: "Add `limit.sh COUNT`",
    steps: [
      write("limit.sh", '[ "$1" -le 3 ]'),
      write("tests/limit.sh", LIMIT_TEST),
      bash("sh run-tests.sh"),
      ...finish("Allow the third request\n\n`sh limit.sh COUNT` succeeds for counts up to 3."),
    ],
  },
  {
    cue: "Add `log.sh NAME`",
    steps: [
      write("log.sh", 'echo "request from $1"'),
      write("tests/log.sh", '[ "$(sh log.sh world)" = "request from world" ]'),
      bash("sh run-tests.sh"),
      ...finish("Log each request"),
    ],
  },
  {
    cue: "Document the rate limit in",
    steps: [
      bash("cat limit.sh"),
      bash(
        "printf '\\n## Rate limit\\n\\nEach caller may make 3 requests; `sh limit.sh COUNT` checks it.\\n' >> README.md",
      ),
      ...finish("Document the rate limit"),
    ],
  },
];
