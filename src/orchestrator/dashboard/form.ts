/** The fields of a posted form. One that was left blank is undefined. */
export class Form {
  private readonly fields: URLSearchParams;

  constructor(body: string) {
    this.fields = new URLSearchParams(body);
  }

  line(name: string): string | undefined {
    return this.fields.get(name)?.trim() || undefined;
  }

  /** As it was typed. Browsers turn a text area's line ends into CRLF on the way. */
  text(name: string): string {
    return (this.fields.get(name) ?? "").replaceAll("\r\n", "\n");
  }

  isTicked(name: string): boolean {
    return this.fields.has(name);
  }
}

/** The parameters of an address: its path's, over its query's. */
export type Address = Record<string, string | undefined>;
