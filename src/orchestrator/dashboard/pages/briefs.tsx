/** @jsxImportSource ../jsx */
import type { Orchestrator } from "../../orchestrator.ts";
import type { StoredBrief } from "../../shapes.ts";
import type { Address } from "../form.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { Card, Empty, Time } from "../parts/blocks.tsx";
import { ActionButton, ActionForm, Field } from "../parts/controls.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Pager, pageOf } from "../parts/pager.tsx";
import { Destination, type Places, placesOf, workspaceChoices } from "../parts/start-form.tsx";
import { headline } from "../text/format.ts";
import { briefPath, withQuery } from "../text/paths.ts";

function Editor({ stored }: { stored?: StoredBrief }): Markup {
  return (
    <ActionForm
      id={`editor-${stored?.id ?? ""}`}
      action={stored ? briefPath(stored.id) : "/briefs"}
      class="stack editor"
      draft={stored ? "document" : "message"}
    >
      {stored && <input type="hidden" name="version" value={stored.updated_at} data-as-typed />}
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

export function briefsPage({ briefs }: Orchestrator, address: Address): Page {
  function render(): Markup {
    const { items: listed, links } = pageOf(
      (position) => briefs.list(position),
      address,
      (position) => withQuery("/briefs", position),
    );
    return (
      <Card title="Stored briefs">
        <Pager links={links}>
          <ul class="rows briefs">
            {listed.map((stored) => (
              <Row stored={stored} />
            ))}
          </ul>
        </Pager>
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
    <ActionForm id="launch" action={`${briefPath(id)}/launch`} class="stack" include=".editor">
      <Destination {...places} />
      <div class="actions">
        <button type="submit" class="primary">
          Launch as a workflow
        </button>
        <button type="submit" name="as" value="task">
          Launch as one task
        </button>
      </div>
      <small>What is in the editor runs, and is saved. One task skips planning, and waits for you to merge it.</small>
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
    regions: {
      places: workspaceChoices(orchestrator),
      heading: { render: heading },
      preview: { render: () => <Markdown text={current().brief} /> },
    },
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
            {regions.places}
          </div>
        </div>
      </>
    ),
  });
}
