export const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASS(?!ED|ING|THROUGH)|PWD.|.PWD|CREDENTIAL|AUTH(?!OR\b|OR_|ORS)|BEARER|DSN|WEBHOOK/i;
export const URL_PASSWORD = /:\/\/[^/\s:]*:([^/\s]+)@/;

/** Whether a variable looks like a credential. */
export function holdsSecret(name: string, value: string): boolean {
  return (SECRET_NAME.test(name) && name !== "OLDPWD") || URL_PASSWORD.test(value);
}
