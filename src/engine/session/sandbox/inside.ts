import { join } from "node:path";
import { runAsWrapper } from "../../../host/program.ts";
import { messageOf } from "../../../host/refusal.ts";
import { openBridge } from "../../../host/sandbox/bridge.ts";
import { INSIDE } from "./inside-paths.ts";

/** As a shell has it. */
const NOT_FOUND = 127;

/** The first program in a sandbox. It bridges to the warden's proxy, runs the command, and returns its exit status. */
export async function runConfined([id, ports = "", ...command]: readonly string[]): Promise<number> {
  const forwarded = ports.split(",").filter(Boolean).map(Number);
  const variables = await openBridge(join(INSIDE.sockets, `${id}.proxy`), forwarded);
  try {
    return await runAsWrapper(command, { ...process.env, ...variables });
  } catch (error) {
    process.stderr.write(
      `${messageOf(error)} If it is there, the sandbox hides it: list its folder in sandbox.read.\n`,
    );
    return NOT_FOUND;
  }
}
