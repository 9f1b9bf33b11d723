/** All that COSAW asks of the place where pull requests live. It can neither approve nor merge one. */

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  body: string;
  head: string;
  hasConflict: boolean;
}

export interface Check {
  /** Another for each time that it runs. */
  id: string;
  name: string;
  result: "pending" | "passed" | "failed";
  isRunning: boolean;
  canRerun: boolean;
  /** What it says of itself, apart from its log. */
  summary: string;
}

export interface Comment {
  id: string;
  /** Where a reply goes. Those on the same lines of code share one. */
  thread: string;
  author: string;
  isOwner: boolean;
  body: string;
  at: string;
  url: string;
  place?: { path: string; line?: number; hunk: string };
}

export interface Forge {
  /** Returns the one that is open for this head already, if there is one. `head` is `owner:branch`. */
  open(request: { base: string; head: string; title: string; body: string }): Promise<PullRequest>;
  get(number: number): Promise<PullRequest>;
  describe(number: number, body: string): Promise<void>;
  checks(commit: string): Promise<Check[]>;
  /** False if it would not. */
  rerun(check: Check): Promise<boolean>;
  logOf(check: Check): Promise<string | undefined>;
  /** Oldest first. */
  comments(number: number): Promise<Comment[]>;
  reply(number: number, thread: string, body: string): Promise<void>;
  canWrite(login: string): Promise<boolean>;
}

export class ForgeError extends Error {
  constructor(
    message: string,
    readonly status?: number,
    /** It is a rate limit, which lasts until this time, in epoch milliseconds. */
    readonly retryAt?: number,
  ) {
    super(message);
  }
}
