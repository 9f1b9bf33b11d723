const LONGEST_ID_STEM = 24;
const LONGEST_PURPOSE = 100;

/** A prompt's first line, which stands for it in lists. */
export function purposeOf(prompt: string): string {
  const [line = ""] = Bun.stripANSI(prompt)
    .trim()
    .split(/[\r\n]/);
  const characters = [...line];
  return characters.length > LONGEST_PURPOSE
    ? `${characters.slice(0, LONGEST_PURPOSE - 1).join("")}…`
    : line || "A goal";
}

export function newWorkflowId(purpose: string): string {
  const words =
    purpose
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const stem = `${words.join("-")}-`.slice(0, LONGEST_ID_STEM + 1).replace(/-[^-]*$/, "");
  return `${stem || "workflow"}-${crypto.randomUUID().slice(0, 6)}`;
}
