/** How a delivery is framed for pasting, and how the prompt that results is recognised. */

const OPENING = /\[cosaw delivery ([0-9a-f]{8})\]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code begins with the escape byte
const COLOUR_CODE = /\x1b\[[\d;]*m/g;
const CONTROL_PICTURES = 0x2400;
/** Claude Code would strip these and then hold the prompt for review. */
const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]/g;

/**
 * Pasted by itself, so that it stands outside the wrapper that Claude Code puts round a long paste and reads as the
 * user's own request. It also keeps a leading `!` or `/` from being taken for a command.
 */
export function leadIn(id: string, what: string, exactFile: string): string {
  return `[cosaw delivery ${id}] Please act on the ${what} below, which I have pasted. The exact text is also in ${exactFile} : `;
}

export function closing(id: string): string {
  return `[end of cosaw delivery ${id}]`;
}

/** Control bytes could end the paste early and press keys, so they become their visible symbols. */
export function neutralise(text: string): string {
  return text
    .replace(COLOUR_CODE, "")
    .replace(INVISIBLE, "")
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\t\n]/gu, symbolFor);
}

function symbolFor(control: string): string {
  const code = control.charCodeAt(0);
  return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : "\ufffd";
}

/** The closing line proves that all of it arrived, and defuses a final backslash. */
export function body(id: string, text: string): string {
  return `\n${neutralise(text)}\n\n${closing(id)}`;
}

export function isOurDraft(draft: string): boolean {
  return /cosaw\s+delivery/.test(draft);
}

/** The delivery that a submitted prompt carries, and whether it carries exactly one whole copy. */
export function deliveryIn(prompt: string): { id: string; intact: boolean } | undefined {
  const [opening, id] = prompt.match(OPENING) ?? [];
  if (!opening || !id) return undefined;
  return { id, intact: prompt.split(opening).length === 2 && prompt.split(closing(id)).length === 2 };
}

/** What a prompt carried, without the frame that we and Claude Code put round it. */
export function unwrap(prompt: string): { what: string; text: string } | undefined {
  const [leading, what] = prompt.match(/\[cosaw delivery \w+\] Please act on the (\w+) below.*/) ?? [];
  if (!leading || !what) return undefined;
  return {
    what,
    text: prompt
      .replace(leading, "")
      .replace(/<\/?pasted_content id="\w+">|\[end of cosaw delivery \w+\]/g, "")
      .trim(),
  };
}
