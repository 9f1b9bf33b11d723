import { afterAll, expect, test } from "bun:test";
import { serveApi } from "../support/api.ts";
import { aWorkflow, timeAt } from "../support/records.ts";

const api = await serveApi();
afterAll(() => api[Symbol.asyncDispose]());

for (let number = 1; number <= 100; number++) {
  const fields = { status: number === 7 ? "cancelled" : "merged", repo: `/home/${number % 2 ? "work" : "play"}/shop` };
  const purpose = number === 42 ? "Größe *50%*" : `Job ${number}`;
  await api.report(aWorkflow(`w${number}`, { ...fields, purpose, created_at: timeAt(number) }));
}

async function open(path: string) {
  const html = (await (await api.raw(path)).text()).replaceAll("&amp;", "&");
  const ids = [...html.matchAll(/href="\/workflows\/w(\d+)"/g)].map(([, number]) => Number(number));
  const links = [...html.matchAll(/href="([^"]+)">((?:New|Old)e(?:r|st))</g)].map(([, href, label]) => [label, href]);
  return { html, ids, span: [ids[0], ids.at(-1)], links: Object.fromEntries(links) };
}

test("pages lead both ways, and no link leads to an empty one", async () => {
  const first = await open("/workflows");
  expect([first.span, Object.keys(first.links)]).toEqual([
    [100, 51],
    ["Older", "Oldest"],
  ]);
  const last = await open(first.links.Older);
  expect([last.span, Object.keys(last.links)]).toEqual([
    [50, 1],
    ["Newest", "Newer"],
  ]);
  expect((await open(last.links.Newer)).ids).toEqual(first.ids);
  expect((await open(first.links.Oldest)).ids).toEqual(last.ids);
});

test.each([
  ["search=GRÖßE", [42]],
  ["search=*", [42]],
  ["search=%25", [42]],
  ["search=job+play+10", [100, 10]],
  ["status=cancelled", [7]],
  ["status=cancelled&repo=/home/play/shop", []],
  ["search=w9&repo=/home/work/shop", [99, 97, 95, 93, 91, 9]],
])("%s finds %j, on the page and through the API", async (query, numbers) => {
  expect((await open(`/workflows?${query}`)).ids).toEqual(numbers);
  expect((await api.get(`/api/workflows?${query}`)).body.map(({ id }) => id)).toEqual(numbers.map((n) => `w${n}`));
});

test("repos of one name are told apart", async () => {
  expect((await open("/workflows")).html).toMatch(/>play\/shop<.*>work\/shop</s);
});
