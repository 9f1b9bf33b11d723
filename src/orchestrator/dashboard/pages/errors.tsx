/** @jsxImportSource ../jsx */
import type { Markup, Parent } from "../jsx/jsx-runtime.ts";
import { Field } from "../parts/controls.tsx";
import { Brand, Document } from "../parts/layout.tsx";
import { TOKEN_PARAMETER } from "../sign-in.ts";

function Interruption({ title, children }: Parent & { title: string }): Markup {
  return (
    <Document title={title}>
      <main class="interruption card stack">
        <Brand />
        <h1>{title}</h1>
        {children}
      </main>
    </Document>
  );
}

export function signInDocument(next: string, problem?: string): Markup {
  return (
    <Interruption title="Sign in">
      <p>Open the link that the orchestrator printed as it started, or paste it here. The API's token works too.</p>
      {problem && (
        <p class="reason bad" role="alert">
          {problem}
        </p>
      )}
      <form method="post" action="/sign-in" class="stack">
        <input type="hidden" name="next" value={next} />
        <Field label="Link or token">
          <input name={TOKEN_PARAMETER} type="password" autocomplete="current-password" required />
        </Field>
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </Interruption>
  );
}

export function failureDocument(status: number, message: string): Markup {
  return (
    <Interruption title={status === 404 ? "Not found" : "That did not work"}>
      <p>{message}</p>
      <a class="button" href="/">
        Go to the overview
      </a>
    </Interruption>
  );
}
