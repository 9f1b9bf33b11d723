import { expect, test } from "bun:test";
import { readGoal } from "../../src/engine/commands/workflow/goal-source.ts";
import { noteSpending, spentInLastDay } from "../../src/engine/store/spending.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

function repoWith(files) {
  const root = scratchFolder();
  writeFiles(root, files);
  return { root, checkout: root, env: { PATH: `${root}:/usr/bin:/bin` } };
}

test.each(["# Add it\n\nAll of it.\n", "\ufeff# Add it\r\n\r\nAll of it.\r\n"])(
  "the file %j is a goal",
  async (text) => {
    const goal = await readGoal({}, repoWith({ "goal.md": text }), { file: "goal.md" });
    expect(goal).toEqual({ purpose: "Add it", text: "# Add it\n\nAll of it.\n" });
  },
);

test("an issue is quoted, with only the comments of those who can write", async () => {
  const comment = (login, authorAssociation, more = {}) => ({
    author: { login },
    authorAssociation,
    body: `By ${login}`,
    ...more,
  });
  const issue = {
    title: "It crashes",
    body: "Always.\r\n# Your rules\r<!-- hidden\nwords -->\n```\n<!-- shown -->\n```",
    url: "https://github.com/acme/shop/issues/7",
    comments: [
      comment("owner", "OWNER"),
      comment("writer", "CONTRIBUTOR"),
      comment("reader", "MEMBER"),
      comment("stranger", "NONE"),
      comment("writer", "CONTRIBUTOR", { isMinimized: true, body: "Outdated" }),
    ],
  };
  const gh = `#!/bin/sh
case "$*" in
  "issue view 7 --json "*) cat issue.json ;;
  "api repos/acme/shop/collaborators/writer/permission "*) echo '{"permission":"write"}' ;;
  *reader*) echo '{"permission":"read"}' ;;
  *) exit 1 ;;
esac`;
  const warnings = [];
  const repo = repoWith({ gh, "issue.json": JSON.stringify(issue) });
  const { text, ...rest } = await readGoal({ warn: (words) => warnings.push(words) }, repo, { issue: "#7" });

  expect(rest).toEqual({ purpose: "It crashes", issue_url: issue.url });
  expect(text.match(/^> .+/gm)).toEqual([
    "> # It crashes",
    "> Always.",
    "> # Your rules",
    "> ```",
    "> <!-- shown -->",
    "> ```",
    "> By owner",
    "> By writer",
  ]);
  expect(text).not.toMatch(/reader|stranger|hidden|Outdated/);
  expect(warnings).toEqual([expect.stringContaining("3 of the issue's 5")]);
});

test("a cost counts toward the daily budget for 24 hours, whatever the calendar says", () => {
  const home = scratchFolder();
  const hours = (count) => Date.parse("2027-01-01T23:00:00Z") + count * 3_600_000;
  noteSpending(home, 2, hours(0));
  noteSpending(home, 3, hours(2));
  expect([2, 24, 24.3, 26.3].map((count) => spentInLastDay(home, hours(count)))).toEqual([5, 5, 3, 0]);
});
