// A draft that comes back after a reload must not go to another repo, or land where it was to be held. So a form's
// other fields are kept with it.

const FIELDS = "select, input:not([type=hidden])";
const keyOf = (form) => `choices ${form.id} ${location.pathname}`;
const stateOf = (field) => (["checkbox", "radio"].includes(field.type) ? "checked" : "value");

function keep(form) {
  const states = [...form.querySelectorAll(FIELDS)].map((field) => field[stateOf(field)]);
  sessionStorage.setItem(keyOf(form), JSON.stringify(states));
}

for (const form of document.querySelectorAll("#start, #launch")) {
  const fields = form.querySelectorAll(FIELDS);
  const states = JSON.parse(sessionStorage.getItem(keyOf(form)));
  if (states?.length === fields.length)
    for (const [index, field] of fields.entries()) field[stateOf(field)] = states[index];
  form.addEventListener("input", () => keep(form));
  form.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
    if (ctx.response.headers.has("cosaw-done")) sessionStorage.removeItem(keyOf(form));
  });
}
