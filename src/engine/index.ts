/** All that the products may use of the engine, beside `contract/` and `agent-side.ts`. */

export { type Account, accountOf, diffCommand } from "./commands/account.ts";
export { attachCommand } from "./commands/attaching.ts";
export { FencedClone } from "./commands/fenced-clone.ts";
export type { Caller, Handler } from "./commands/handler.ts";
export { HANDLERS } from "./commands/index.ts";
export { migrateSelf } from "./commands/migrating.ts";
export { keptToOwnWorkflow } from "./commands/own-workflow.ts";
export { PreparedRun } from "./commands/running.ts";
export { diagnose } from "./commands/set-up/doctor.ts";
export { init, undoInit } from "./commands/set-up/init.ts";
export { collectGarbage } from "./commands/workflow/gc.ts";
export { locateRepo } from "./commands/workflow/locate.ts";
export { allNames, findByPrefix, type NameKind } from "./commands/workflow/prefix.ts";
export { DRIVER, installedDrivers } from "./drivers/index.ts";
export { FencedOut, PushFailed } from "./integration/destinations/fence.ts";
export { type Config, describeCommands } from "./model/config.ts";
export type { Engine } from "./session/runtime.ts";
export { cosawProgram } from "./store/owner.ts";
export { makeHome } from "./store/repo.ts";
