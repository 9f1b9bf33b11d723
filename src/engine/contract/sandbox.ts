/** As it would stand in the config. */
export function lineToAllow(host: string): string {
  return `"sandbox": {"network": [${JSON.stringify(host)}]}`;
}

export function describeRefusedHost(host: string): string {
  return `The sandbox refused ${host}. To allow it, change "sandbox" in .cosaw/config.json to list it: ${lineToAllow(host)}`;
}

/** For a failure that a person will not see in their own shell. Most of what a sandbox withholds leaves no trace. */
export function withSandboxHint(failure: string, { sandbox }: { sandbox?: object }): string {
  const hint =
    'It ran in the sandbox, which withholds your files, ports, most hosts and variables that look like credentials, unless "sandbox" in the config lists them.';
  return sandbox ? `${failure} ${hint}` : failure;
}
