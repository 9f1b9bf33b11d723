import Type from "typebox";
import { closed } from "../../operation/closed.ts";
import { operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { CallCounts } from "./record.ts";

const define = operationsOn<CosmixContext>();

const mcpStatus = define({
  name: "mcp_status",
  description:
    "Report this server's uptime, its connection to the broker, and its tool calls so far. It never connects: use noded_ping to test the broker.",
  input: closed({}),
  output: Type.Object({
    broker_connected: Type.Boolean(),
    broker_address: Type.Union([Type.String(), Type.Null()], {
      description: "Where it last connected: a URL, local for the built-in node, or null.",
    }),
    ...CallCounts.properties,
  }),
  readOnly: true,
  run(_input, { bus, calls }) {
    const { connected, address } = bus.status();
    return { broker_connected: connected, broker_address: address, ...calls.counts() };
  },
});

export const statusOperations = [mcpStatus];
