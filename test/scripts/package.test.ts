import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bin, dependencies, version } from "../../package.json";
import { ROOT } from "../../scripts/compile.ts";
import { run } from "../../src/host/program.ts";
import { scratchFolder } from "../support/scratch.ts";

/** The packed tarball, unpacked beside nothing but its required dependencies. */
async function unpack() {
  const folder = scratchFolder("package");
  await run([process.execPath, "pm", "pack", "--destination", folder], { cwd: ROOT });
  await run(["tar", "xzf", `cosaw-${version}.tgz`], { cwd: folder });
  for (const name of Object.keys(dependencies)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link);
  }
  return join(folder, "package");
}

const installed = await unpack();
const home = scratchFolder("home");
symlinkSync(process.execPath, join(home, "bun"));
const env = { HOME: home, PATH: `${home}:/usr/bin:/bin` };

test.each(Object.entries(bin))("the packed %s starts, and holds all that it may import", async (name, path) => {
  const { stdout } = await run([join(installed, path), "--version"], { cwd: home, env });
  expect(stdout).toBe(`${name} ${version}\n`);
  // Bundling follows the lazy imports too.
  const bundle = ["bun", "build", path, "--target=bun", "--external=onnxruntime-node", `--outdir=${scratchFolder()}`];
  expect(await run(bundle, { cwd: installed, env })).toMatchObject({ code: 0, stderr: "" });
});

test("without its optional ONNX Runtime, search is lexical and says why", async () => {
  const cosmix = (...words) => run([join(installed, bin["cosmix-mcp"]), ...words], { cwd: home, env });
  writeFileSync(join(home, "rollback.md"), "# Rollback\n\nPull the blue lever.");
  await cosmix("index", ".", "--wait");
  expect(JSON.parse((await cosmix("search", "lever")).stdout)).toMatchObject({
    mode: "lexical",
    notice: expect.stringContaining("ONNX Runtime"),
    docs: [{ filename: "rollback.md" }],
  });
});
