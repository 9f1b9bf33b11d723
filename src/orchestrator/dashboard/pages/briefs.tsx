/** @jsxImportSource ../jsx */
import { cursorOf } from "../../database/page.ts";
import type { Orchestrator } from "../../orchestrator.ts";
import type { StoredBrief } from "../../shapes.ts";
import type { Address } from "../form.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { Card, Empty, Time } from "../parts/blocks.tsx";
import { ActionButton, ActionForm, Field } from "../parts/controls.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Destination, type Places, placesOf } from "../parts/start-form.tsx";
import { headline } from "../text/format.ts";
import { briefPath } from "../text/paths.ts";

const PAGE_SIZE = 50;

function Editor({ stored }: { stored?: StoredBrief }): Markup {
  return (
    <ActionForm action={stored ? briefPath(stored.id) : "/briefs"} class="stack">
      <Field label="Title" hint="optional">
        <input name="title" value={stored?.title} placeholder="The brief's first line" maxlength="200" />
      </Field>
      <Field label="Brief" hint="Markdown: the goal, the files, and what proves it done">
        <textarea name="brief" class="code" rows="12" required>
          {/* HTML drops a text area's first line break, which must not be the brief's own. */}
          {`\n${stored?.brief ?? ""}`}
        </textarea>
      </Field>
      <div class="pair">
        <Field label="Phase" hint="as one task">
          <input name="phase" value={stored?.phase} placeholder="1" />
        </Field>
        <Field label="Slug" hint="as one task">
          <input name="slug" value={stored?.slug} placeholder="rate-limit" />
        </Field>
      </div>
      <button type="submit" class="primary">
        Save brief
      </button>
    </ActionForm>
  );
}

function Row({ stored: { id, title, brief, updated_at } }: { stored: StoredBrief }): Markup {
  const excerpt = brief
    .slice(0, 400)
    .replace(/^\s*#.*/, "")
    .replace(/\s+/g, " ");
  return (
    <li id={`brief.${id}`}>
      <div class="what">
        <a href={briefPath(id)}>{title}</a>
        <small>
          {headline(excerpt)} · edited <Time at={updated_at} />
        </small>
      </div>
      <a class="button" href={`${briefPath(id)}#launch`} aria-label={`Launch ${title}`}>
        Launch
      </a>
    </li>
  );
}

export function briefsPage({ briefs }: Orchestrator, { cursor }: Address): Page {
  function render(): Markup {
    const listed = briefs.list({ cursor, limit: PAGE_SIZE });
    const last = listed[PAGE_SIZE - 1];
    const older = last && <a href={`/briefs?cursor=${cursorOf(last.created_at, last.id)}`}>Older</a>;
    return (
      <Card title="Stored briefs" aside={older}>
        <ul class="rows briefs">
          {listed.map((stored) => (
            <Row stored={stored} />
          ))}
        </ul>
        {listed.length === 0 && (
          <Empty>Write down work that you want done later, or often. Launch it in any repo.</Empty>
        )}
      </Card>
    );
  }

  return page({
    title: "Briefs",
    section: "briefs",
    regions: { briefs: { render } },
    body: (regions) => (
      <>
        <h1>Briefs</h1>
        <div class="columns even">
          <div>{regions.briefs}</div>
          <div>
            <Card title="New brief">
              <Editor />
            </Card>
          </div>
        </div>
      </>
    ),
  });
}

function Launch({ id, places }: { id: string; places: Places }): Markup {
  return (
    <ActionForm id="launch" action={`${briefPath(id)}/launch`} class="stack">
      <input type="hidden" name="source" value="brief" />
      <input type="hidden" name="brief_id" value={id} />
      <Destination {...places} />
      <div class="actions">
        <button type="submit" class="primary">
          Launch as a workflow
        </button>
        <button type="submit" name="as" value="task">
          Launch as one task
        </button>
      </div>
      <small>One task skips planning, starts from the checked-out branch, and waits for you to merge it.</small>
    </ActionForm>
  );
}

export function briefPage(orchestrator: Orchestrator, { id = "" }: Address): Page {
  const current = (): StoredBrief => orchestrator.briefs.get(id);
  const opened = current();
  const heading = (): Markup => (
    <header class="heading">
      <p class="trail">
        <a href="/briefs">Briefs</a> / {id}
      </p>
      <h1>{current().title}</h1>
      <ActionButton action={`${briefPath(id)}/delete`} look="danger" confirm="Delete this brief?">
        Delete
      </ActionButton>
    </header>
  );
  return page({
    title: opened.title,
    section: "briefs",
    regions: { heading: { render: heading }, preview: { render: () => <Markdown text={current().brief} /> } },
    body: (regions) => (
      <>
        {regions.heading}
        <div class="columns even">
          <div>
            <Card title="Edit">
              <Editor stored={opened} />
            </Card>
          </div>
          <div>
            <Card title="As saved">{regions.preview}</Card>
            <Card title="Launch">
              <Launch id={id} places={placesOf(orchestrator)} />
            </Card>
          </div>
        </div>
      </>
    ),
  });
}
