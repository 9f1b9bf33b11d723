import { expect, test } from "bun:test";
import { chmodSync, existsSync, lstatSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "../../src/knowledge/settings.ts";
import { graduateToFile } from "../../src/knowledge/skills/graduation.ts";
import { firstVersion } from "../../src/knowledge/skills/skill.ts";
import { knowledgeHome, writeFiles } from "../support/knowledge.ts";

const HEADING = "## Graduated Skills (auto-generated)";

function setUp(content: string | Uint8Array = "") {
  const world = knowledgeHome();
  const file = join(world.project, "CLAUDE.md");
  world.write({ "CLAUDE.md": content });
  return {
    ...world,
    file,
    read: () => readFileSync(file, "utf8").replace(/<!-- skill .* -->\r?\n/g, ""),
    graduate(fields = {}) {
      const skill = firstVersion({
        name: "Brew",
        domain: "shop",
        trigger: "Tea is wanted",
        approach: "Boil water.",
        ...fields,
      });
      return graduateToFile(skill, world.project, readSettings(world.env));
    },
  };
}

const block = (name) => `### ${name}\n\n**When:** Tea is wanted\n\n**Approach:** Boil water.\n`;

test.each(["# Rules", "# Rules\n", "# Rules\n\n"])("appends to %j, once", (content) => {
  const world = setUp(content);
  expect([world.graduate().written, world.graduate({ version: 2 }).written]).toEqual([true, false]);
  expect(world.read()).toBe(`# Rules\n\n${HEADING}\n\n${block("Brew")}`);
});

test("joins its own section, wherever that is, and not an example of it", () => {
  const example = `\`\`\`\n${HEADING}\n\`\`\`\n\n## Style\n\n`;
  const world = setUp(`${example}${HEADING}\n\n${block("Old")}\n## Mine\n\nKeep this.`);
  world.graduate();
  expect(world.read()).toBe(`${example}${HEADING}\n\n${block("Old")}\n${block("Brew")}\n## Mine\n\nKeep this.`);
});

test("keeps every byte, the line endings, the mode and the link", () => {
  const world = setUp();
  const original = Buffer.concat([Buffer.from("\ufeff# Règles\r\n\r\n"), Buffer.from("café\r\n", "latin1")]);
  world.write({ "AGENTS.md": original });
  rmSync(world.file);
  symlinkSync("AGENTS.md", world.file);
  chmodSync(world.file, 0o664);
  world.graduate();
  expect(readFileSync(world.file).subarray(0, original.length)).toEqual(original);
  expect(world.read()).toEndWith(`\n\n${HEADING}\n\n${block("Brew")}`.replaceAll("\n", "\r\n"));
  expect([lstatSync(world.file).isSymbolicLink(), statSync(world.file).mode & 0o777]).toEqual([true, 0o664]);
});

test("a skill's text cannot become the file's structure", () => {
  const world = setUp();
  world.graduate({
    name: "Two\n## lines",
    approach: "First:\n\n## Step\n```sh",
    failure_modes: ["Too\n# hot"],
  });
  world.graduate();
  expect(world.read().match(/^#.*/gm)).toEqual([HEADING, "### Two ## lines", "### Brew"]);
  expect(world.read()).toContain("> First:\n>\n> ## Step\n> ```sh\n\n**Failure modes:**\n\n- Too # hot\n");
});

test("goes to the CLAUDE.md of the skill's own project, and never creates one", () => {
  const world = setUp();
  writeFiles(world.home, { ".ns/CLAUDE.md": "", "CLAUDE.md": "", "blog/README.md": "" });
  expect(world.graduate({ domain: "ns" }).file).toBe(join(world.home, ".ns/CLAUDE.md"));
  expect(world.graduate({ domain: "general" }).file).toBe(join(world.home, "CLAUDE.md"));
  expect(world.graduate({ domain: "blog" })).toEqual({
    graduated: false,
    reason: expect.stringContaining("blog/CLAUDE.md"),
  });
  expect([existsSync(join(world.home, "blog/CLAUDE.md")), world.read()]).toEqual([false, ""]);
  for (const domain of ["testing", "../.."]) expect(world.graduate({ domain }).file).toBe(world.file);
});

test("reaches AGENTS.md too, or alone, and only once if one links to the other", () => {
  const world = setUp();
  const agents = join(world.project, "AGENTS.md");
  const copies = (file) => readFileSync(file, "utf8").split("### Brew").length - 1;
  world.write({ "AGENTS.md": "" });
  world.graduate();
  expect([world.file, agents].map(copies)).toEqual([1, 1]);

  rmSync(world.file);
  world.write({ "AGENTS.md": "" });
  world.graduate();
  expect([existsSync(world.file), copies(agents)]).toEqual([false, 1]);

  world.write({ "AGENTS.md": "" });
  symlinkSync("AGENTS.md", world.file);
  expect([world.graduate().graduated, copies(agents)]).toEqual([true, 1]);
});
