import { expect, test } from "bun:test";
import { parseListing } from "../../../src/cosmix/term/listing.ts";

test("a title cannot forge a field", () => {
  const title = "vi id=9 active=false instance=7 title=x cols=1 é";
  const { instance, tabs } = parseListing(`id=1 active=true title=${title} cols=80 rows=24 instance=42`, "");
  expect(instance).toBe(42);
  expect(tabs).toEqual([{ id: 1, active: true, title, cols: 80, rows: 24, instance: 42 }]);
});

test("an empty title, fractional geometry and a field of a newer terminal are all kept", () => {
  expect(parseListing("id=1 title= cols=80", "id=3 x=400.5 mode=alt")).toEqual({
    service: "term",
    instance: null,
    tabs: [{ id: 1, title: "", cols: 80 }],
    panes: [{ id: 3, x: 400.5, mode: "alt" }],
  });
});

test("empty answers are empty lists", () => {
  expect(parseListing("", "")).toEqual({ service: "term", instance: null, tabs: [], panes: [] });
});

test.each([
  ["id=1 instance=1\nid=2 instance=2", "", "different term processes"],
  ["id=1", "id=1 instance=2", "different term processes"],
  ["starting", "", "no usable id"],
  ["id=1 instance=soon", "", "no usable id or instance"],
])("%j with %j is refused", (tabs, panes, reason) => {
  expect(() => parseListing(tabs, panes)).toThrow(reason);
});
