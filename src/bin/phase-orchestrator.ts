#!/usr/bin/env -S bun --no-env-file --config=/dev/null
export {};

const { main } = await import("../orchestrator/main.ts");
process.exit(await main(process.argv.slice(2)));
