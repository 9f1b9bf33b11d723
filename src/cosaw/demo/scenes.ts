import type { ModelRequest, Reply, Script } from "./scripted-model.ts";

export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

/** What the scripted model does, one step a request, once it has been told something that matches `cue`. */
export interface Scene {
  cue: string | RegExp;
  /** Limits the scene to conversations that mention this. */
  within?: string;
  steps: Step[];
}

/** The latest cue wins. The place in a scene is read from the conversation, so a script holds no state. */
export function play(scenes: readonly Scene[]): Script {
  return (request) => {
    const mentions = (text: string): boolean => request.turns.some((turn) => turn.text.includes(text));
    const possible = scenes.filter(({ within }) => within === undefined || mentions(within));
    let replies = 0;
    for (const { role, text } of request.turns.toReversed()) {
      if (role === "assistant") {
        replies++;
        continue;
      }
      const scene = possible.find(({ cue }) => (typeof cue === "string" ? text.includes(cue) : cue.test(text)));
      if (!scene) continue;
      const step = scene.steps[replies] ?? say("Nothing more is scripted.");
      return typeof step === "function" ? step(request) : step;
    }
    return say("Nothing is scripted for this.");
  };
}

export function say(text: string): Reply {
  return { say: text };
}

export function bash(command: string): Reply {
  return { tool: "Bash", input: { command, description: "A scripted step" } };
}

export function cosawTool(name: string, input: object = {}): Reply {
  return { tool: `mcp__cosaw__cosaw_${name}`, input };
}

/** The two steps with which a task agent keeps its side of the completion contract. */
export function finish(summary: string, more: object = {}): Reply[] {
  return [cosawTool("report_complete", { summary, ...more }), say("===PHASE_COMPLETE===")];
}
