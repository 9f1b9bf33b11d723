import { accessSync, chmodSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../host/files.ts";
import { messageOf } from "../../host/refusal.ts";
import { domainOf, GENERAL } from "../domain.ts";
import { markdownLines } from "../indexing/formats/markdown.ts";
import { realPath } from "../paths.ts";
import type { Settings } from "../settings.ts";
import { oneLine } from "../text/excerpt.ts";
import { identityOf, type Skill } from "./skill.ts";

export type Graduation = { graduated: true; file: string; written: boolean } | { graduated: false; reason: string };

const SECTION = "Graduated Skills (auto-generated)";

function markOf(skill: Skill): string {
  return `<!-- skill ${identityOf(skill)} -->`;
}

/** A skill's own lines are quoted, so none of them can become a heading of the file or leave a fence open. */
function blockOf(skill: Skill): string {
  const lines = skill.approach.trim().split(/\r\n?|\n/);
  const approach = lines.length === 1 ? ` ${lines[0]}` : `\n\n${lines.map((line) => `> ${line}`.trimEnd()).join("\n")}`;
  const failures = skill.failure_modes.map((mode) => `- ${oneLine(mode)}`).join("\n");
  const paragraphs = [
    `### ${oneLine(skill.name)}\n${markOf(skill)}`,
    `**When:** ${oneLine(skill.trigger)}`,
    `**Approach:**${approach}`,
    ...(failures ? [`**Failure modes:**\n\n${failures}`] : []),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}

/** Only inserts: at the end of the graduated skills, or under a new heading at the end of the file. */
function withBlock(file: Buffer, block: string): Buffer {
  // One character a byte, so that every byte of the file is written back as it was.
  const text = file.toString("latin1");
  const headings = markdownLines(text).filter(({ level }) => level === 1 || level === 2);
  const own = headings.findIndex(({ title }) => title === SECTION);
  const at = (own >= 0 ? headings[own + 1]?.offset : undefined) ?? text.length;
  const endingNewlines =
    text
      .slice(0, at)
      .match(/(\r?\n){0,2}$/)?.[0]
      .replaceAll("\r", "").length ?? 0;
  const before = at === 0 ? "" : "\n".repeat(2 - endingNewlines);
  const inserted = before + (own >= 0 ? "" : `## ${SECTION}\n\n`) + block + (at < text.length ? "\n" : "");
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  return Buffer.concat([file.subarray(0, at), Buffer.from(inserted.replaceAll("\n", newline)), file.subarray(at)]);
}

const INSTRUCTION_FILES = ["CLAUDE.md", "AGENTS.md"];

/** The folders whose CLAUDE.md a skill may join, in order. The caller's serves a domain that has none. */
function foldersFor({ domain, folder }: Skill, cwd: string, settings: Settings): string[] {
  const { home, domains } = settings;
  const here = domainOf(cwd, settings).folder ?? cwd;
  if (folder) return [folder];
  if (domain === GENERAL) return [home, here];
  const mapped = domains.filter(({ name }) => name === domain).map((each) => each.folder);
  const named = domain.split("/").includes("..") ? [] : [join(home, `.${domain}`), join(home, domain)];
  const own = [...mapped, ...named].filter((path) => existsSync(path));
  return own.length > 0 ? own : [here];
}

/** Adds a skill to its project's CLAUDE.md and AGENTS.md, where they exist and lack it. Neither is ever created. */
export function graduateToFile(skill: Skill, cwd: string, settings: Settings): Graduation {
  const folders = foldersFor(skill, cwd, settings);
  const filesIn = (folder: string): string[] =>
    INSTRUCTION_FILES.map((name) => join(folder, name)).filter((path) => existsSync(path));
  const [first, ...others] = folders.map(filesIn).find((files) => files.length > 0) ?? [];
  if (!first) {
    return {
      graduated: false,
      reason: `There is no ${join(folders[0] ?? cwd, "CLAUDE.md")}. Create it, then graduate the skill.`,
    };
  }
  const outcome = addTo(first, skill);
  const more = others.map((file) => addTo(file, skill));
  return [outcome, ...more].find(({ graduated }) => !graduated) ?? outcome;
}

function addTo(file: string, skill: Skill): Graduation {
  try {
    const content = readFileSync(file);
    if (content.includes(markOf(skill))) return { graduated: true, file, written: false };
    accessSync(file, constants.W_OK);
    const { mode } = statSync(file);
    // Through the link: CLAUDE.md often points at AGENTS.md.
    writeAtomically(realPath(file), withBlock(content, blockOf(skill)), { mode, durable: true });
    chmodSync(file, mode);
    return { graduated: true, file, written: true };
  } catch (error) {
    return { graduated: false, reason: `Cannot write ${file}, which is untouched: ${messageOf(error)}` };
  }
}
