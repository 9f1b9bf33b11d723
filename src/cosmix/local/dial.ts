import type { Environment } from "../../host/program.ts";
import type { Link, LinkEvents } from "../bus/connection.ts";
import { TERM } from "../term/protocol.ts";
import { COSAW, cosawService } from "./cosaw-service.ts";
import { LocalNode } from "./node.ts";
import { TermService } from "./term-service.ts";

export async function dialLocalNode(env: Environment, events: LinkEvents): Promise<Link> {
  return new LocalNode({ [COSAW]: cosawService(env), [TERM]: new TermService(env) }, events);
}
