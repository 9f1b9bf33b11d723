import { join } from "node:path";
import { compile, ROOT } from "./compile.ts";

for (const name of ["cosaw-mcp", "cosmix-mcp"]) {
  await compile(name, join(ROOT, "dist", name));
  console.error(`Built dist/${name}`);
}
