/** Lists and maps are values, yet building one must take linear time however the script goes about it. */
import { runScript } from "../../src/mix/script.ts";

const SMALL = 10_000;
const LARGE = 100_000;
/** Time for an item at the large size, over that at the small. Linear is 1, and quadratic is 10. */
const TARGET = 3;
const ROUNDS = 5;

const BUILDERS = {
  "push($c, $i)": "$c = []; for $i = 1 to $n push($c, $i) end",
  "$c[$i] = $i": "$c = {}; for $i = 1 to $n $c[$i] = $i end",
  "$m.q = push($m.q, $i)": "$m = {q: []}; for $i = 1 to $n $m.q = push($m.q, $i) end; $c = $m.q",
  "$m.rows[$i].id = $i": "$m = {rows: {}}; for $i = 1 to $n $m.rows[$i].id = $i end; $c = $m.rows",
  "through a function": "fn add($l, $x) push($l, $x); return $l end; $c = []; for $i = 1 to $n $c = add($c, $i) end",
  "with concat": "$c = []; for $i = 1 to $n $c = concat($c, [$i]) end",
  "with merge, in reduce": "$c = reduce(range(1, $n), {}, fn($m, $i) $e[$i] = 1; return merge($m, $e) end)",
  "while a copy is held": "$c = []; for $i = 1 to $n $before = $c; push($c, len($before)) end",
  "as a queue": "$q = range(1, $n); $c = []; while $q push($c, shift($q)) end",
};

function cpuMilliseconds(script: string, size: number) {
  let output = "";
  const host = {
    name: "-",
    args: [],
    cwd: "/",
    env: {},
    bus: undefined,
    write: (_, text) => (output += text),
  };
  const began = process.cpuUsage();
  runScript(`$n = ${size}; ${script}; print len($c)`, host);
  const { user, system } = process.cpuUsage(began);
  if (output !== `${size}\n`) throw new Error(`${script} gave ${output}`);
  return (user + system) / 1000;
}

function median(script: string, size: number) {
  const times = Array.from({ length: ROUNDS }, () => cpuMilliseconds(script, size));
  return times.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
}

console.log(`Building ${LARGE} items: CPU time, and the cost of an item against ${SMALL} (target: at most ${TARGET})`);
for (const [name, script] of Object.entries(BUILDERS)) {
  const large = median(script, LARGE);
  const ratio = large / LARGE / (median(script, SMALL) / SMALL);
  if (ratio > TARGET) process.exitCode = 1;
  const verdict = ratio > TARGET ? "MISSED" : "ok";
  console.log(`${name.padEnd(24)} ${large.toFixed(0).padStart(5)} ms  ${ratio.toFixed(2)}x  ${verdict}`);
}
