import type { ScriptHost } from "./host.ts";

const held = new WeakMap<ScriptHost, DisposableStack>();

/** Something that each script has one of, made when first needed and released when the script ends. */
export function perScript<Resource>(
  make: () => Resource,
  release: (resource: Resource) => void = () => {},
): (host: ScriptHost) => Resource {
  const made = new WeakMap<ScriptHost, Resource>();
  return (host) =>
    made.getOrInsertComputed(host, () => {
      const stack = held.getOrInsertComputed(host, () => new DisposableStack());
      return stack.adopt(make(), release);
    });
}

export function releaseResources(host: ScriptHost): void {
  held.get(host)?.dispose();
}
