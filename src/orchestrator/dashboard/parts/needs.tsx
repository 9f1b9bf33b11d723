/** @jsxImportSource ../jsx */
import { isDismissible } from "../../../engine/contract/attention.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import type { Need } from "../needs.ts";
import { headline } from "../text/format.ts";
import { taskPath, webAddress, workflowPath } from "../text/paths.ts";
import { ActionButton, MessageBox } from "./controls.tsx";
import { Continue } from "./schedule.tsx";
import { Status, toneOf } from "./status.tsx";

function Remedy({ need: { workflow, task, remedy } }: { need: Need }): Child {
  const path = task ? taskPath(task.session) : workflowPath(workflow.id);
  const link = (href: string, label: string, look = ""): Markup => (
    <a class={`button ${look}`} href={href}>
      {label}
    </a>
  );
  const pullRequest = webAddress(workflow.pr_url);
  switch (remedy) {
    case "answer":
      return task && <MessageBox session={task.session} verb="Answer" needId={task.need?.id} />;
    case "dialog":
      return link(`${path}#terminal`, "Answer the dialog", "primary");
    case "retry":
      return [<ActionButton action={`${path}/retry`}>Retry</ActionButton>, link(path, "See why")];
    case "continue":
      return <Continue workflow={workflow} />;
    case "merge":
      return link(`${path}#changes`, "Review and merge", "primary");
    case "review":
      return link(`${path}#changes`, "Review and land", "primary");
    case "look":
      return !task && pullRequest ? link(pullRequest, "Open the pull request") : link(path, "Take a look");
  }
}

export function NeedList({ needs, repos }: { needs: readonly Need[]; repos?: ReadonlyMap<string, string> }): Markup {
  return (
    <ul class="needs">
      {needs.map((need) => {
        const { workflow, task, cause } = need;
        const { status } = task ?? workflow;
        return (
          <li id={`need.${workflow.id}.${task?.session ?? ""}`} class={toneOf(status)}>
            <div class="subject">
              <Status state={status} />
              {task && <a href={taskPath(task.session)}>{task.session}</a>}
              <a href={workflowPath(workflow.id)}>{headline(workflow.purpose, 80)}</a>
              {repos && <small>{repos.get(workflow.repo)}</small>}
            </div>
            <p class="cause">{cause}</p>
            <div class="actions">
              <Remedy need={need} />
              {isDismissible(workflow) && (
                <ActionButton action={`${workflowPath(workflow.id)}/dismiss`}>Dismiss</ActionButton>
              )}
            </div>
          </li>
        );
      })}
    </ul>
  );
}
