// Keeps what is typed in a form until it has been sent: through updates, refusals and reloads.

/**
 * A draft has the `texts` of its form's text areas, a `nonce` that makes sending it twice harmless, and in `asTyped`
 * what it is a reply to: a question's id or a brief's version, as that stood when the typing began.
 */
const keyOf = (form) => `draft ${form.id}`;
const read = (form) => JSON.parse(sessionStorage.getItem(keyOf(form)));
const write = (form, draft) => sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
const forget = (form) => sessionStorage.removeItem(keyOf(form));

const valuesIn = (form, selector) =>
  Object.fromEntries(
    [...form.querySelectorAll(selector)].filter(({ value }) => value).map(({ name, value }) => [name, value]),
  );

function keep(form) {
  const texts = valuesIn(form, "textarea");
  const isBlank = [...form.querySelectorAll("textarea")].every(({ value }) => value === "");
  if (isBlank) return forget(form);
  const draft = read(form) ?? { nonce: crypto.getRandomValues(new Uint32Array(3)).join("-") };
  write(form, { asTyped: valuesIn(form, "[data-as-typed]"), ...draft, texts });
}

/** A box can leave the page and return, as when a main session tries to answer first. */
const restored = new WeakSet();

function restore() {
  for (const box of document.querySelectorAll("[data-draft] textarea")) {
    const text = read(box.form)?.texts[box.name];
    if (text && (!restored.has(box) || box.value === "")) box.value = text;
    restored.add(box);
  }
}

/** What was typed while the request was under way stays. */
function clearSent(form, sent) {
  for (const box of form.querySelectorAll("textarea")) {
    const text = sent.get(box.name)?.replaceAll("\r\n", "\n");
    if (text && box.value.startsWith(text)) box.value = box.value.slice(text.length).trimStart();
  }
  keep(form);
}

const sentBy = new WeakMap();

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-draft] textarea")) keep(target.form);
});

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  const source = ctx.sourceElement;
  const form = source.matches("[data-draft]") ? source : document.querySelector(source.getAttribute("hx-include"));
  if (!form) return;
  const { body } = ctx.request;
  const { nonce, asTyped = {} } = read(form) ?? {};
  for (const [name, value] of Object.entries(asTyped)) body.set(name, value);
  if (nonce && form === source) body.set("nonce", nonce);
  sentBy.set(ctx, { form, sent: new Map(body) });
});

document.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
  if (!sentBy.has(ctx) || ctx.response.status !== 200) return;
  const { form, sent } = sentBy.get(ctx);
  const version = ctx.response.headers.get("cosaw-done");
  const draft = read(form);
  // It was refused, and they have been told why. Their next try is a reply to what the page shows then.
  if (!version) return draft && write(form, { ...draft, asTyped: {} });
  forget(form);
  if (form.dataset.draft === "message") return clearSent(form, sent);
  form.elements.version.value = version;
  if ([...form.querySelectorAll("textarea")].some(({ name, value }) => value !== sent.get(name))) keep(form);
});

document.addEventListener("htmx:after:swap", restore);
restore();
