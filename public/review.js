// Loads each file's changes when it is opened, and gathers comments on its lines.

const KEY = `comments ${location.pathname}`;

/** Each comment has the `path`, `place` and `code` of its line, and its `text`. */
let { comments = [], nonce } = JSON.parse(sessionStorage.getItem(KEY)) ?? {};
const requested = new WeakSet();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function lineOf(button) {
  const { path } = button.closest("[data-path]").dataset;
  return { path, place: button.dataset.place, code: button.nextElementSibling.textContent };
}

const isOn = (line) => (comment) => ["path", "place", "code"].every((part) => comment[part] === line[part]);

function listComments() {
  const items = comments.map((comment) => {
    const { path, place, text } = comment;
    const remove = element(
      "button",
      { type: "button", ariaLabel: `Remove the comment on ${path}, ${place}` },
      "Remove",
    );
    remove.addEventListener("click", () => discard([comment]));
    return element("li", {}, element("code", {}, `${path}, ${place}`), element("span", {}, text), remove);
  });
  document.querySelector("#comments ol")?.replaceChildren(...items);
}

function store(next) {
  comments = next;
  nonce = comments.length > 0 ? (nonce ?? crypto.getRandomValues(new Uint32Array(3)).join("-")) : undefined;
  sessionStorage.setItem(KEY, JSON.stringify({ comments, nonce }));
  listComments();
}

function discard(unwanted) {
  for (const box of document.querySelectorAll(".diff textarea")) {
    const line = lineOf(box.previousElementSibling.firstElementChild);
    if (unwanted.some((comment) => isOn(line)(comment) && comment.text === box.value)) box.remove();
  }
  store(comments.filter((comment) => !unwanted.includes(comment)));
}

function boxUnder(button) {
  const row = button.parentElement;
  if (row.nextElementSibling?.matches("textarea")) return row.nextElementSibling;
  const line = lineOf(button);
  const value = comments.find(isOn(line))?.text ?? "";
  const box = element("textarea", { value, rows: 2, ariaLabel: `Your comment on ${line.path}, ${line.place}` });
  box.addEventListener("input", () => {
    const others = comments.filter((comment) => !isOn(line)(comment));
    store(box.value.trim() ? [...others, { ...line, text: box.value }] : others);
  });
  row.after(box);
  return box;
}

async function fill(body) {
  requested.add(body);
  body.replaceChildren(element("p", { className: "empty" }, "Loading…"));
  const response = await fetch(body.dataset.src).catch(() => undefined);
  if (!response?.ok) {
    body.parentElement.addEventListener("toggle", () => requested.delete(body), { once: true });
    return body.firstChild.replaceChildren("It could not be loaded. Close it and open it to try again.");
  }
  body.innerHTML = await response.text();
  for (const button of comments.length > 0 ? body.querySelectorAll("[data-place]") : []) {
    if (comments.some(isOn(lineOf(button)))) boxUnder(button);
  }
}

function fillOpen() {
  for (const body of document.querySelectorAll("[open] > [data-src]")) if (!requested.has(body)) fill(body);
}

// It does not bubble.
document.addEventListener("toggle", fillOpen, true);

document.addEventListener("htmx:after:swap", () => {
  fillOpen();
  if (document.querySelector("#comments ol")?.childElementCount === 0) listComments();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-place]") && document.getElementById("comments")) boxUnder(target).focus();
});

document.addEventListener("keydown", (event) => {
  const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!move || !event.target.matches("[data-place]")) return;
  event.preventDefault();
  const buttons = [...event.target.closest(".diff").querySelectorAll("[data-place]")];
  buttons[buttons.indexOf(event.target) + move]?.focus();
});

let sent = [];

/** What is typed there goes along, since the iteration that the comments start would hide it. */
const feedbackBox = () => document.querySelector("#iterations textarea");
let sentBox;

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.id !== "comments") return;
  [sent, sentBox] = [comments, feedbackBox()];
  const parts = sent.map(({ path, place, code, text }) => `${path}, ${place}:\n> ${code}\n\n${text.trim()}`);
  ctx.request.body.set(
    "text",
    [feedbackBox()?.value.trim(), "Comments on the changes:", ...parts].filter(Boolean).join("\n\n"),
  );
  ctx.request.body.set("nonce", nonce);
});

document.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.id !== "comments" || !ctx.response.headers.has("cosaw-done")) return;
  discard(sent);
  if (!sentBox) return;
  sentBox.value = "";
  sessionStorage.removeItem(`draft feedback.${location.pathname.split("/").at(-1)}`);
});

fillOpen();
listComments();
