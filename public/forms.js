// What forms and buttons need beyond htmx.

const DONE_SHOWN_MS = 4000;
const COPIED_SHOWN_MS = 1500;

const notice = document.getElementById("notice");

/** Shows what the server could not say itself. */
function complain(text) {
  const box = document.createElement("p");
  box.className = "notice refused";
  box.textContent = text;
  box.dataset.dismiss = "";
  notice.replaceChildren(box);
}

async function copy(button) {
  // Only a secure page has a clipboard. Elsewhere the command is selected, ready for the keyboard.
  if (!navigator.clipboard) return getSelection().selectAllChildren(button.previousElementSibling);
  await navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = "Copied";
  setTimeout(() => button.replaceChildren("Copy"), COPIED_SHOWN_MS);
}

// A repo that `init` has just added fills a field that is still empty.
document.addEventListener("htmx:after:swap", () => {
  const field = document.querySelector("[name=workspace]");
  if (field?.value === "" && field !== document.activeElement) field.value = field.list?.options[0]?.value ?? "";
});

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx.request.method !== "POST") return;
  const status = ctx.response?.status;
  if (status === 401) complain("Not done. You are signed out; open the sign-in link again.");
  else if (status >= 400) complain(`Not done. The orchestrator answered ${status}.`);
  else if (ctx.status.startsWith("error"))
    complain("The orchestrator did not answer. It may have acted, so look before you repeat this.");
  const done = notice.querySelector(".done");
  if (done) setTimeout(() => done.remove(), DONE_SHOWN_MS);
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-dismiss]")) notice.replaceChildren();
  if (target.matches("[data-copy]")) copy(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") notice.replaceChildren();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
