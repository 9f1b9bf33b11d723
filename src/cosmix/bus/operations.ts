import Type from "typebox";
import { messageOf, Refusal } from "../../host/refusal.ts";
import { closed } from "../../operation/closed.ts";
import { FailedWith } from "../../operation/failed-with.ts";
import { operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { BROKER, describeFailure, errorOfReply, RC_ERROR, valueOfReply } from "./bus.ts";

const define = operationsOn<CosmixContext>();

/** Keeps the digits of a 64-bit id, which a JavaScript number would round. */
function exactIntegers(_key: string, value: unknown, parsed?: { source?: string }): unknown {
  const rounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return rounded && parsed?.source ? JSON.rawJSON(parsed.source) : value;
}

/** The caller's own text goes on the wire, so that nothing in it is rounded or reordered. */
function bodyOf(args = ""): string {
  try {
    return args.trim() === "" || JSON.parse(args) === null ? "" : args;
  } catch (error) {
    const example = JSON.stringify('{"id":1}');
    throw new Refusal(
      "invalid",
      `args is not JSON (${messageOf(error)}). Nothing was sent. Give JSON inside a string, such as ${example}.`,
    );
  }
}

const busCall = define({
  name: "bus_call",
  description:
    "Call a verb on any service of the cosmix mesh, and return its answer. The request is sent once and never retried. Find services with bus_list_services; most describe their verbs in answer to HELP.",
  input: closed({
    to: Type.String({
      description: "The service, such as noded, or service.node for one on another node.",
    }),
    command: Type.String({ description: "The verb, such as noded.ping." }),
    args: Type.Optional(
      Type.String({
        description: 'The arguments, as JSON inside a string: "{\\"id\\":1}".',
        expected: 'a string that holds JSON, such as "{\\"id\\":1}"',
      }),
    ),
  }),
  output: Type.Object({
    result: Type.Unknown({ description: "The answer's JSON, else its text, or null if it was empty." }),
    rc: Type.Integer({ description: "0 for success, 1 to 9 for success with a warning, 10 or more for an error." }),
  }),
  async run({ to, command, args }, { bus }, { signal }) {
    const request = { to, command, body: bodyOf(args) };
    const reply = await bus.call(request, { signal });
    const { rc } = reply;
    if (rc < RC_ERROR) return { result: valueOfReply(reply, exactIntegers), rc };
    const result = { outcome: "application_error", rc, message: errorOfReply(reply) };
    throw new FailedWith({ result, rc }, describeFailure(request, reply));
  },
});

function brokerQuery(name: string, command: string, description: string, indent = 2) {
  return define({
    name,
    description,
    input: closed({}),
    output: Type.String({ description: "The broker's answer, as JSON." }),
    readOnly: true,
    async run(_input, { bus }, { signal }) {
      const request = { to: BROKER, command };
      const reply = await bus.call(request, { signal });
      if (reply.rc >= RC_ERROR) throw new Refusal("unavailable", describeFailure(request, reply));
      return JSON.stringify(valueOfReply(reply, exactIntegers), null, indent);
    },
  });
}

export const busOperations = [
  busCall,
  brokerQuery("bus_list_services", "noded.list", "List the services registered with this node's broker."),
  brokerQuery("bus_node_info", "noded.info", "Read this node's name, address, uptime and broker version."),
  brokerQuery("bus_list_peers", "noded.peers", "List the other nodes of the mesh, with their addresses."),
  brokerQuery("noded_ping", "noded.ping", "Check that this node's broker answers.", 0),
];
