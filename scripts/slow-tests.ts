/**
 * The test files that `test:fast` leaves out. Every other file is in it, a new one too, and fails there if it asks for
 * a compiled binary, a browser, NATS, an agent or the network.
 */
export const SLOW_TESTS = [
  // These need one of those.
  "test/e2e/**",
  "test/docker/**",
  "test/compatibility/record.test.ts",
  "test/operation/help.test.ts",
  "test/orchestrator/backend/**",
  "test/orchestrator/fleet/{backlog,connection,failures,format,landing,steering,streams}.test.ts",
  "test/scripts/launch.test.ts",
  // These start cosaw-mcp from source many times, or wait for real intervals to pass.
  "test/cosmix/bus/client.test.ts",
  "test/orchestrator/dashboard/needs.test.ts",
  "test/orchestrator/events/stream.test.ts",
  "test/orchestrator/http/{briefs,lists}.test.ts",
  "test/orchestrator/metrics/**",
  "test/scripts/package.test.ts",
  // Each of these runs git thousands of times. The rest of the folder keeps merging, landing and recovery in the loop.
  "test/engine/integration/{batch,checks,destinations,nothing-lost,privacy,review,true-words}.test.ts",
  "test/engine/integration/{accounts,ahead,as-landing,speculation,together}.test.ts",
  "test/cosaw/people.test.ts",
  "test/engine/changes.test.ts",
  // These run real test suites in four languages.
  "test/engine/claims/**",
];
