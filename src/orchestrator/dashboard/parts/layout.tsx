/** @jsxImportSource ../jsx */
import { assetUrl } from "../assets.ts";
import type { Child, Markup, Parent } from "../jsx/jsx-runtime.ts";
import type { Page } from "../live/page.tsx";

const STYLES = ["uPlot.min.css", "palette.css", "base.css", "controls.css", "pages.css", "content.css", "review.css"];
const LIBRARIES = ["htmx.min.js", "hx-sse.min.js", "uPlot.iife.min.js"];
const SCRIPTS = [
  "connection.js",
  "forms.js",
  "drafts.js",
  "choices.js",
  "times.js",
  "alerts.js",
  "review.js",
  "chart.js",
];

const HTMX_CONFIG = JSON.stringify({
  history: false,
  includeIndicatorCSS: false,
  // A launch waits for the repo's setup command.
  defaultTimeout: 0,
  // Whether a <details> is open is the reader's choice.
  morphIgnore: ["data-htmx-powered", "open"],
  // A form that is refused answers 200. These are whole pages, which forms.js explains instead.
  noSwap: [204, "4xx", "5xx"],
  // connection.js decides when the stream is open.
  sse: { reconnect: false, pauseOnBackground: false },
});

const SECTIONS = [
  { section: "overview", label: "Overview", href: "/" },
  { section: "workflows", label: "Workflows", href: "/workflows" },
  { section: "briefs", label: "Briefs", href: "/briefs" },
];

export function Document({ title, scripts, children }: Parent & { title: string; scripts?: Child }): Markup {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{`${title} · COSAW`}</title>
        <link rel="icon" href={assetUrl("logo.svg")} />
        {STYLES.map((name) => (
          <link rel="stylesheet" href={assetUrl(name)} />
        ))}
        {scripts}
      </head>
      <body>{children}</body>
    </html>
  );
}

export function Brand(): Markup {
  return (
    <a class="brand" href="/" aria-label="COSAW">
      <img src={assetUrl("logo.svg")} alt="" width="24" height="24" />
      <span>COSAW</span>
    </a>
  );
}

function Scripts(): Markup {
  return (
    <>
      <meta name="htmx-config" content={HTMX_CONFIG} />
      {/* Not deferred: htmx would then start on a timer, perhaps before its extension has loaded. */}
      {LIBRARIES.map((name) => (
        <script src={assetUrl(name)} />
      ))}
      {SCRIPTS.map((name) => (
        <script type="module" src={assetUrl(name)} />
      ))}
    </>
  );
}

interface LayoutProps extends Parent {
  page: Page;
  streamUrl: string;
  badge: Child;
  needs: number;
}

export function Layout({ page, streamUrl, badge, needs, children }: LayoutProps): Markup {
  return (
    <Document title={needs > 0 ? `(${needs}) ${page.title}` : page.title} scripts={<Scripts />}>
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <header class="bar">
        <Brand />
        <nav aria-label="Sections">
          {SECTIONS.map(({ section, label, href }) => (
            <a href={href} aria-current={section === page.section && "page"}>
              {label}
              {section === "overview" && badge}
            </a>
          ))}
        </nav>
        <p id="connection" role="status" data-state="connecting">
          Connecting
        </p>
      </header>
      <main id="content">{children}</main>
      <footer class="foot">
        <div id="notice" role="status" />
        <button id="notify" type="button" hidden>
          Notify me when something needs me
        </button>
        <form method="post" action="/sign-out">
          <button type="submit">Sign out</button>
        </form>
      </footer>
      <div id="stream" hidden hx-sse:connect={streamUrl} hx-trigger="connect" hx-swap="none" />
    </Document>
  );
}
