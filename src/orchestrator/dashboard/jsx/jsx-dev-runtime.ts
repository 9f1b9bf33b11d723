// Bun compiles JSX against this module unless NODE_ENV is production.
export { Fragment, jsx as jsxDEV } from "./jsx-runtime.ts";
