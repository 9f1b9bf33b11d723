/** Something that a person can do: run a command on a workflow, session or file, or set an option of their request. */
export type Act = { command: string; subject?: string; flag?: string } | { option: string };

/** A sentence that holds for every reader, or the opening of a sentence and the act that ends it. */
export type Step = string | { opening: string; act: Act };

/** Words an act for one kind of reader, as in "run: cosaw-mcp task-retry a". Undefined if that reader cannot do it. */
export type Surface = (act: Act) => string | undefined;

export const NO_ACTS: Surface = () => undefined;

/** What happened, and then the steps that this surface's reader can take. */
export function withAdvice(problem: string, advice: readonly Step[], surface: Surface): string {
  const sentences = advice.flatMap((step) => {
    if (typeof step === "string") return [{ text: step, stop: "" }];
    const imperative = surface(step.act);
    return imperative ? [{ text: `${step.opening} ${imperative}`, stop: "." }] : [];
  });
  // No full stop follows the last command, where it would be copied along.
  const texts = sentences.map(({ text, stop }, index) => (index < sentences.length - 1 ? text + stop : text));
  return [problem, ...texts].filter(Boolean).join(" ");
}
