/** @jsxImportSource ../jsx */
import type { Orchestrator } from "../../orchestrator.ts";
import type { StoredBrief } from "../../shapes.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import type { Region } from "../live/page.tsx";
import { ActionForm, Field } from "./controls.tsx";
import { LaunchOptionFields } from "./launch-options.tsx";

const PLACES_POLL_MS = 2000;

const SOURCES = { prompt: "Prompt", plan: "Plan", brief: "Stored brief", file: "File", issue: "Issue" };

const EXAMPLE_PLAN = `purpose: Add rate limiting
phases:
  - phase: 1
    slug: limiter
    brief: Add a token bucket, with tests.
  - phase: 2
    slug: docs
    after: [1]
    brief: Document the limiter.`;

/** Where work could start. */
export interface Places {
  /** The most recently used first. */
  workspaces: readonly string[];
  hasFleet: boolean;
}

export function placesOf({ workspaces, mirror, backends }: Orchestrator): Places {
  const allowed = workspaces.candidates();
  const recent = mirror.workflows().map(({ repo }) => repo);
  const known = new Set([...recent.filter((repo) => allowed.includes(repo)), ...allowed]);
  return { workspaces: [...known], hasFleet: backends.fleet !== undefined };
}

/** What the workspace field offers. It is a region, since `init` may add a repo while the page is open. */
export function workspaceChoices(orchestrator: Orchestrator): Region {
  const render = (): Markup => (
    <datalist id="known-workspaces">
      {placesOf(orchestrator).workspaces.map((path) => (
        <option value={path} />
      ))}
    </datalist>
  );
  return { render, pollMs: () => PLACES_POLL_MS };
}

/** The fields that say where a workflow runs, and how it ends. */
export function Destination({ workspaces, hasFleet }: Places): Markup {
  const hint = hasFleet ? "a repo's URL for the fleet, or a folder here" : "a git repo, or an empty folder";
  return (
    <>
      <input type="hidden" name="nonce" value={crypto.randomUUID()} />
      <Field label="Workspace" hint={hint}>
        <input name="workspace" list="known-workspaces" value={workspaces[0]} placeholder="/path/to/repo" required />
      </Field>
      <LaunchOptionFields />
    </>
  );
}

export function StartForm(props: { places: Places; briefs: readonly StoredBrief[] }): Markup {
  return (
    <ActionForm id="start" action="/workflows" class="stack start" draft="message">
      <fieldset class="segments" aria-label="Start from">
        {Object.entries(SOURCES).map(([source, label]) => (
          <label>
            <input type="radio" name="source" value={source} checked={source === "prompt"} />
            {label}
          </label>
        ))}
      </fieldset>
      <div data-source="prompt">
        <Field label="Goal" hint="a main session splits it into phases">
          <textarea name="prompt" rows="5" placeholder="Add rate limiting to the API, and document it" />
        </Field>
      </div>
      <div data-source="plan">
        <Field label="Phases" hint="YAML or JSON">
          <textarea name="plan" class="code" rows="10" spellcheck="false" placeholder={EXAMPLE_PLAN} />
        </Field>
      </div>
      <div data-source="brief">
        <Field label="Brief" hint={<a href="/briefs">write or edit one</a>}>
          <select name="brief_id">
            {props.briefs.length === 0 && <option value="">None is stored yet</option>}
            {props.briefs.map(({ id, title }) => (
              <option value={id}>{title}</option>
            ))}
          </select>
        </Field>
      </div>
      <div data-source="file">
        <Field label="Path" hint="a Markdown file in the repo">
          <input name="file" placeholder="docs/goals/rate-limiting.md" />
        </Field>
      </div>
      <div data-source="issue">
        <Field label="Number or URL" hint="read with gh">
          <input name="issue" placeholder="42" />
        </Field>
      </div>
      <Destination {...props.places} />
      <button type="submit" class="primary">
        Start workflow
      </button>
    </ActionForm>
  );
}
