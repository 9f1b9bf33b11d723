// Keeps the page's one stream open while the tab can be seen, and says when it is not.

const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 5000;
/** The server sends a pulse every five seconds. A link that drops without a word shows as their absence. */
const SILENCE_MS = 16_000;

const LABELS = {
  live: "Live",
  paused: "Paused",
  lost: "Connection lost. Reconnecting…",
  refused: "Signed out. Open the sign-in link again.",
};

const stream = document.getElementById("stream");
const indicator = document.getElementById("connection");

/** Ends the request that is under way, if there is one. */
let abort;
/** Whether that request has become a stream. */
let isStreaming = false;
let timer;
let failures = 0;

function show(state) {
  if (indicator.dataset.state === state) return;
  indicator.dataset.state = state;
  indicator.textContent = LABELS[state];
}

function schedule(action, ms) {
  clearTimeout(timer);
  timer = setTimeout(action, ms);
}

function connect() {
  if (document.hidden) show("paused");
  else if (!abort) htmx.trigger(stream, "connect");
}

function reconnectSoon() {
  abort = undefined;
  schedule(connect, Math.min(LONGEST_RETRY_MS, RETRY_MS * (1 + failures)));
}

function expectPulse() {
  schedule(() => {
    show("lost");
    abort?.();
  }, SILENCE_MS);
}

stream.addEventListener("htmx:before:request", ({ detail }) => {
  abort = detail.ctx.request.abort;
  isStreaming = false;
  expectPulse();
});

stream.addEventListener("htmx:sse:after:connection", () => {
  isStreaming = true;
  failures = 0;
  show("live");
});

stream.addEventListener("htmx:sse:after:message", expectPulse);
stream.addEventListener("htmx:sse:error", () => show("lost"));
// A stream that merely ends is no loss: that is how the server has a tab poll, when a browser has many open.
stream.addEventListener("htmx:sse:close", reconnectSoon);

stream.addEventListener("htmx:finally:request", ({ detail }) => {
  if (isStreaming) return;
  failures++;
  if (!document.hidden) show(detail.ctx.response?.status === 401 ? "refused" : "lost");
  reconnectSoon();
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden) abort?.();
  connect();
});

// By then htmx has found the stream's element.
window.addEventListener("load", connect);
