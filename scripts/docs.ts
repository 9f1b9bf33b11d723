import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./compile.ts";
import { generatedFiles } from "./reference/pages.ts";

for (const [path, text] of Object.entries(generatedFiles())) {
  writeFileSync(join(ROOT, path), text);
  console.error(`Wrote ${path}`);
}
