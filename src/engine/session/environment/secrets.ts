export const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASS(?!ED|ING|THROUGH)|PWD.|.PWD|CREDENTIAL|AUTH(?!OR\b|OR_|ORS)|BEARER|DSN|WEBHOOK/i;
export const URL_PASSWORD = /:\/\/[^/\s:]*:([^/\s]+)@/;
export const SHORTEST_VALUE = 8;
export const STOCK_PASSWORD =
  /^(postgres|password|changeme|rabbitmq|minioadmin|development|production|localhost|required|disabled)$/;
/** `NAME=value`, `"name": "value"` and `--name=value`, in a file or a command. */
const ASSIGNMENT = /([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(?:Bearer\s+|Basic\s+)?([^\s"',;&]+))/g;
const FLAG_WITH_VALUE = /(?:^|\s)--?([\w-]+)\s+["']?([^\s"'-][^\s"']*)/g;
const LONG_WORD = /[\w+/-]{20,}/g;

/** Generated, and not written by a person: it changes between letters and digits too often for a name or a path. */
function looksRandom(word: string): boolean {
  return (word.match(/[A-Za-z]\d|\d[A-Za-z]/g) ?? []).length >= 4;
}

/** Whether a variable looks like a credential. */
export function holdsSecret(name: string, value: string): boolean {
  return (SECRET_NAME.test(name) && name !== "OLDPWD") || URL_PASSWORD.test(value);
}

/** The credentials in any text: values with a telling name, passwords in URLs, and random words. */
export function credentialsIn(text: string): { name: string; value: string }[] {
  const named = [...text.matchAll(ASSIGNMENT), ...text.matchAll(FLAG_WITH_VALUE)]
    .map(([, name = "", ...forms]) => ({ name: name.replace(/^-+/, ""), value: forms.find(Boolean) ?? "" }))
    .filter(({ name }) => SECRET_NAME.test(name));
  const passwords = text.split(/\s/).flatMap((word) => word.match(URL_PASSWORD)?.[1] ?? []);
  const unnamed = [...passwords, ...(text.match(LONG_WORD) ?? []).filter(looksRandom)];
  return [...named, ...unnamed.map((value) => ({ name: "private", value }))].filter(
    ({ value }) => !STOCK_PASSWORD.test(value),
  );
}
