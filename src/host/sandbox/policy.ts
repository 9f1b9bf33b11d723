/** One path, as a confined program sees it. A deeper mount covers a shallower one. */
export interface Mount {
  path: string;
  /** `hidden` is an empty folder or file that takes no writes. */
  access: "read" | "write" | "hidden";
  /** What is shown there, if not the host's own file of that path. */
  source?: string;
}

/** All that a confined program can reach. What is not mounted does not exist for it, and it has no network. */
export interface Policy {
  mounts: Mount[];
  cwd: string;
  /** It keeps its terminal, and so follows a resize. */
  interactive?: boolean;
  /** Set only inside. They show in an argument list, so none is a secret. */
  variables?: Record<string, string>;
}
