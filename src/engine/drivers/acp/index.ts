import { relayedDriver } from "../relay/driver.ts";

export { gemini } from "./gemini.ts";
export { opencode } from "./opencode.ts";

/** Any program that speaks the Agent Client Protocol. Nothing is known of it, so the config lists what its sandbox needs. */
export const acp = relayedDriver({
  kind: "acp",
  name: "The ACP agent",
  loginRemedy: "Log in as its own manual says.",
  compacts: false,
  reportsCost: false,
  toolsOffer: undefined,
  readySandbox: () => ({ mounts: [], hosts: [], unremarkable: [], login: /^$/, variables: {} }),
});
