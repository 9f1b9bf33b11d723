import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { MixList, MixMap } from "../../src/mix/values/value.ts";

/** Mostly on the newest version, as in scripts, and now and then on any older one. */
const steps = fc.array(
  fc.record({
    age: fc.oneof({ arbitrary: fc.constant(0), weight: 8 }, { arbitrary: fc.nat(), weight: 1 }),
    edit: fc.nat(),
    n: fc.nat(9),
  }),
  { maxLength: 150, size: "max" },
);

/** Applies each edit both to the collection and to a plain copy, and then compares every version ever made. */
function everyVersionHolds(first, edits, read) {
  const property = fc.property(steps, (run) => {
    const versions = [first()];
    for (const { age, edit, n } of run) {
      versions.push(edits[edit % edits.length](versions.at(-1 - (age % versions.length)), n));
    }
    for (const [version, model] of versions) {
      expect(read(version)).toEqual([...model]);
      expect(version.size).toBe([...model].length);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 100 });
}

test("no edit of a list shows in any other version", () => {
  const edits = [
    ([list, model], n) => [list.withLast(n), [...model, n]],
    ([list, model]) => [list.withLast(null), [...model, null]],
    ([list, model]) => [list.withoutLast(), model.slice(0, -1)],
    ([list, model]) => [list.withoutFirst(), model.slice(1)],
    ([list, model], n) => (n < list.size ? [list.with(n, -n), model.with(n, -n)] : [list, model]),
  ];
  everyVersionHolds(
    () => [new MixList(), []],
    edits,
    (list) => list.items,
  );
});

test("no edit of a map shows in any other version, nor changes its order", () => {
  const setting = (value) => {
    return ([map, model], n) => [map.with(`${n}`, value), new Map(model).set(`${n}`, value)];
  };
  everyVersionHolds(
    () => [new MixMap(), new Map()],
    [1, 2, null].map(setting),
    (map) => [...map.entries],
  );
});
