import { Refusal } from "../../host/refusal.ts";
import { quote } from "../../operation/validate.ts";
import { Denial } from "../denial.ts";

/** A URL, scp's host:path, or an absolute path. That leaves out git's options, and its `ext::` commands. */
const FORMS = /^((https?|ssh|git|file):\/\/|\/|\w[\w.@-]*:(?!:|\/\/))[^\p{Cc}]+$/u;
/** Each would let a URL begin with one place and mean another. */
const DETOURS = /(^|[/:])\.\.(\/|$)|[\\?#]|%(2e|2f|5c|25)/i;
const WITH_PASSWORD = /^\w+:\/\/[^/@]*:[^/]*@/;

/** A prefix ends at a whole name: …/acme allows …/acme/app and …/acme.git, and not …/acme-labs. */
function isUnder(url: string, prefix: string): boolean {
  if (!url.startsWith(prefix)) return false;
  return /[/:]$/.test(prefix) || /^(\/|(\.git\/?)?$)/.test(url.slice(prefix.length));
}

export function checkRepoUrl(url: string): void {
  if (WITH_PASSWORD.test(url)) {
    throw new Refusal(
      "invalid",
      "Invalid input: repo_url holds a password, which would be stored and shown. Give the workers git credentials of their own.",
    );
  }
  if (FORMS.test(url) && !DETOURS.test(url)) return;
  throw new Refusal(
    "invalid",
    "Invalid input: repo_url must be a git URL such as https://host/team/app.git, or an absolute path, with no .. in it.",
  );
}

export function checkRepoAllowed(url: string, prefixes: readonly string[]): void {
  checkRepoUrl(url);
  if (prefixes.some((prefix) => isUnder(url, prefix))) return;
  throw new Denial(
    "forbidden",
    `repo_url ${quote(url)} is not allowed, so nothing was cloned. Add its prefix to COSAW_REPO_ALLOW.`,
  );
}
