/** @jsxImportSource ../jsx */
import type { Child, Markup, Parent } from "../jsx/jsx-runtime.ts";
import { taskPath } from "../text/paths.ts";

interface FormProps extends Parent {
  action: string;
  id?: string;
  class?: string;
  confirm?: string;
  /** What is typed in it is kept, also through a reload, until its action has succeeded. It needs an id. */
  draft?: "message" | "document";
  /** Another form, whose fields go along. */
  include?: string;
  /** Every submission counts, in order. Otherwise a second click during the first is dropped. */
  queues?: boolean;
}

/** Posts without leaving the page. The answer appears in the page's notice. */
export function ActionForm({ action, confirm, draft, include, queues, children, ...rest }: FormProps): Markup {
  return (
    <form
      method="post"
      action={action}
      hx-post={action}
      hx-target="#notice"
      hx-confirm={confirm}
      hx-sync={queues ? "this:queue all" : "this:drop"}
      data-draft={draft}
      hx-include={include}
      {...rest}
    >
      {children}
    </form>
  );
}

interface ButtonProps extends Parent {
  action: string;
  /** For an action that has a second button on the page. */
  id?: string;
  look?: "primary" | "danger";
  confirm?: string;
}

/** The id keeps an update from turning a focused button into a different one. */
export function ActionButton({ action, id, look, confirm, children }: ButtonProps): Markup {
  return (
    <ActionForm id={id ?? `do${action.replaceAll("/", ".")}`} action={action} confirm={confirm}>
      <button type="submit" class={look}>
        {children}
      </button>
    </ActionForm>
  );
}

export function Notice({ kind, text }: { kind: "done" | "refused"; text: string }): Markup {
  return (
    <div class={`notice ${kind}`}>
      <p>
        {kind === "refused" && <strong>Not done. </strong>}
        {text}
      </p>
      <button type="button" data-dismiss>
        Dismiss
      </button>
    </div>
  );
}

export function Field({ label, hint, children }: Parent & { label: string; hint?: Child }): Markup {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child.
    <label class="field">
      <span>
        {label} {hint && <small>{hint}</small>}
      </span>
      {children}
    </label>
  );
}

/** With `needId`, the message is refused if somebody else has answered first. */
export function MessageBox({
  session,
  verb,
  needId,
}: {
  session: string;
  verb: "Answer" | "Message";
  needId?: string;
}): Markup {
  return (
    <ActionForm id={`message.${session}`} class="composer" action={`${taskPath(session)}/messages`} draft="message">
      <input type="hidden" name="need_id" value={needId ?? ""} data-as-typed />
      <textarea name="text" rows="1" required aria-label={`${verb} ${session}`} placeholder={`${verb} the agent…`} />
      <button type="submit" class="primary">
        Send
      </button>
    </ActionForm>
  );
}

export function Command({ text }: { text: string }): Markup {
  return (
    <span class="command">
      <code>{text}</code>
      <button type="button" data-copy={text} aria-label={`Copy ${text}`}>
        Copy
      </button>
    </span>
  );
}
