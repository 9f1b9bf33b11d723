// Puts the number of things that need you in the tab's title, and tells you of each new one if you ask.

/** A hidden tab holds no stream, so it asks. */
const HIDDEN_POLL_MS = 10_000;

const title = document.title.replace(/^\(\d+\) /, "");
const button = document.getElementById("notify");

const onPage = () => JSON.parse(document.querySelector("[data-alerts]")?.dataset.alerts ?? "[]");
const known = new Set(onPage().map(({ tag }) => tag));

function announce({ tag, title, body, href }) {
  // The tag has several tabs show one notification.
  new Notification(title, { body, tag }).addEventListener("click", () => {
    focus();
    location.assign(href);
  });
}

function show(alerts) {
  document.title = alerts.length > 0 ? `(${alerts.length}) ${title}` : title;
  for (const alert of alerts.filter(({ tag }) => !known.has(tag))) {
    known.add(alert.tag);
    if (window.Notification?.permission === "granted" && !document.hasFocus()) announce(alert);
  }
}

function offerToNotify() {
  button.hidden = !isSecureContext || window.Notification?.permission !== "default";
}

async function poll() {
  const response = await fetch("/alerts").catch(() => undefined);
  if (response?.ok) show(await response.json());
  // A count that cannot be read must not pass for "nothing needs you".
  else document.title = `(?) ${title}`;
}

button.addEventListener("click", () => Notification.requestPermission().then(offerToNotify));
document.addEventListener("htmx:after:swap", () => show(onPage()));
setInterval(() => document.hidden && poll(), HIDDEN_POLL_MS);
offerToNotify();
