import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { HEADERS } from "./responses.ts";
import { paletteStyles } from "./text/palette.ts";

const PUBLIC = join(import.meta.dir, "../../../public");

/** Served from the installed packages, so that there is no copy to keep up to date. */
const LIBRARIES = [
  "htmx.org/dist/htmx.min.js",
  "htmx.org/dist/ext/hx-sse.min.js",
  "uplot/dist/uPlot.iife.min.js",
  "uplot/dist/uPlot.min.css",
];

interface Asset {
  text: string;
  type: string;
  version: string;
}

let assets: Map<string, Asset> | undefined;

function named(path: string, text = readFileSync(path, "utf8")): [string, Asset] {
  return [basename(path), { text, type: Bun.file(path).type, version: Bun.hash(text).toString(36) }];
}

function find(name: string): Asset | undefined {
  assets ??= new Map([
    ...readdirSync(PUBLIC).map((file) => named(join(PUBLIC, file))),
    ...LIBRARIES.map((file) => named(Bun.resolveSync(file, import.meta.dir))),
    named("palette.css", paletteStyles()),
  ]);
  return assets.get(name);
}

/** The address changes with the content, so a browser may keep an asset for good. */
export function assetUrl(name: string): string {
  return `/assets/${name}?v=${find(name)?.version}`;
}

export function assetResponse(name: string): Response {
  const asset = find(name);
  if (!asset) return new Response("There is no such asset.", { status: 404, headers: HEADERS });
  const caching = { "cache-control": "max-age=31536000, immutable" };
  return new Response(asset.text, { headers: { ...HEADERS, ...caching, "content-type": asset.type } });
}
