import hxSse from "htmx.org/dist/ext/hx-sse.min.js" with { type: "text" };
import htmx from "htmx.org/dist/htmx.min.js" with { type: "text" };
import uPlot from "uplot/dist/uPlot.iife.min.js" with { type: "text" };
import uPlotStyles from "uplot/dist/uPlot.min.css" with { type: "text" };
import alerts from "../../../public/alerts.js" with { type: "text" };
import base from "../../../public/base.css" with { type: "text" };
import chart from "../../../public/chart.js" with { type: "text" };
import choices from "../../../public/choices.js" with { type: "text" };
import connection from "../../../public/connection.js" with { type: "text" };
import content from "../../../public/content.css" with { type: "text" };
import controls from "../../../public/controls.css" with { type: "text" };
import drafts from "../../../public/drafts.js" with { type: "text" };
import forms from "../../../public/forms.js" with { type: "text" };
import logo from "../../../public/logo.svg" with { type: "text" };
import pages from "../../../public/pages.css" with { type: "text" };
import reviewStyles from "../../../public/review.css" with { type: "text" };
import review from "../../../public/review.js" with { type: "text" };
import times from "../../../public/times.js" with { type: "text" };
import { HEADERS } from "./responses.ts";
import { paletteStyles } from "./text/palette.ts";

/** Imported, not read, so that they are inside the compiled program too. */
const TEXTS = {
  "htmx.min.js": htmx,
  "hx-sse.min.js": hxSse,
  "uPlot.iife.min.js": uPlot,
  "uPlot.min.css": uPlotStyles,
  "alerts.js": alerts,
  "base.css": base,
  "chart.js": chart,
  "choices.js": choices,
  "connection.js": connection,
  "content.css": content,
  "controls.css": controls,
  "drafts.js": drafts,
  "forms.js": forms,
  "logo.svg": logo,
  "pages.css": pages,
  "palette.css": paletteStyles(),
  "review.css": reviewStyles,
  "review.js": review,
  "times.js": times,
};

const ASSETS = new Map(
  Object.entries(TEXTS).map(([name, text]) => [
    name,
    { text, type: Bun.file(name).type, version: Bun.hash(text).toString(36) },
  ]),
);

/** The address changes with the content, so a browser may keep an asset for good. */
export function assetUrl(name: string): string {
  return `/assets/${name}?v=${ASSETS.get(name)?.version}`;
}

export function assetResponse(name: string): Response {
  const asset = ASSETS.get(name);
  if (!asset) return new Response("There is no such asset.", { status: 404, headers: HEADERS });
  const caching = { "cache-control": "max-age=31536000, immutable" };
  return new Response(asset.text, { headers: { ...HEADERS, ...caching, "content-type": asset.type } });
}
