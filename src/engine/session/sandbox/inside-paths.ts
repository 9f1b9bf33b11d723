/** No host has these paths. So git refuses to run in a sandboxed checkout from outside, where its config could do harm. */
export const INSIDE = { gitDir: "/run/cosaw/git", sockets: "/run/cosaw/sockets" };

/** Set for a confined agent, to its sandbox's id. */
export const CONFINED = "COSAW_CONFINED";
