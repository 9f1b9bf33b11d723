import type { CommandName, InputOf, OutputOf } from "../../engine/contract/commands/index.ts";
import type { Task, TaskWithScreen } from "../../engine/contract/shapes.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Mirror } from "./mirror.ts";

type Options<Name extends CommandName> = Omit<InputOf<Name>, "session" | "repo">;
type Reading = "task_diff" | "task_transcript" | "task_brief" | "context_status" | "context_history";
type Action = "task_send" | "task_keys" | "task_merge" | "task_retry" | "task_close";

/**
 * Asks the engine about one session, a task's or a main one, or has it act on one. For lists, read the mirror. An
 * answer does not go into the mirror: a task carries no time by which to tell that a report has overtaken it.
 */
export class Tasks {
  constructor(private readonly mirror: Mirror) {}

  /** As the engine has it now or, if it cannot say (the repo may be gone), as it was last seen. */
  async get(session: string): Promise<Task> {
    try {
      const { screen: _screen, ...task } = await this.screen(session);
      return task;
    } catch (error) {
      const remembered = this.mirror.findTask(session);
      if (remembered && error instanceof Refusal) return remembered;
      throw error;
    }
  }

  async screen(session: string, colour?: boolean): Promise<TaskWithScreen> {
    const { screen, ...task } = await this.call("task_status", session, { colour });
    return { ...this.mirror.presentTask(task), screen };
  }

  read<Name extends Reading>(name: Name, session: string, options: Options<Name>): Promise<OutputOf<Name>> {
    return this.call(name, session, options);
  }

  async act<Name extends Action>(name: Name, session: string, options: Options<Name>): Promise<OutputOf<Name>> {
    const task = await this.call(name, session, options);
    return (await this.mirror.refreshAndPresent(task as Task)) as OutputOf<Name>;
  }

  private async call<Name extends CommandName>(
    name: Name,
    session: string,
    options: Options<Name>,
  ): Promise<OutputOf<Name>> {
    const { backend, repo } = await this.mirror.locateTask(session);
    return backend.call(name, { ...options, session, repo } as InputOf<Name>);
  }
}
