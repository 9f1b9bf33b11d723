// Stands in for the types of highlight.js, which lowlight imports. The real ones would swap Bun's globals for a browser's.

export type LanguageFn = (...parts: never[]) => unknown;
