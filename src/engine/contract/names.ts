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

/** An id that people can read and nobody else has, such as add-rate-limiting-3f9c2a. */
export function newId(text: string, fallback: string): string {
  const words =
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const stem = `${words.join("-")}-`.slice(0, LONGEST_ID_STEM + 1).replace(/-[^-]*$/, "");
  return `${stem || fallback}-${crypto.randomUUID().slice(0, 6)}`;
}
