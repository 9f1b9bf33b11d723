type Format = "json" | "toml" | "xml";

/** Bun's parsers do not say where a fault is, but its loaders for the same formats do. */
function locateFault(format: Format, text: string): string | undefined {
  try {
    new Bun.Transpiler().transformSync(text, format as Bun.JavaScriptLoader);
    return undefined;
  } catch (thrown) {
    const all: unknown[] = thrown instanceof AggregateError ? thrown.errors : [thrown];
    const fault = all.filter((each) => each instanceof BuildMessage).find(({ level }) => level === "error");
    if (!fault?.position) return undefined;
    return `${fault.message} at line ${fault.position.line} column ${fault.position.column}`;
  }
}

/** Parses a document, and gives a syntax error its line and column where they can be had. */
export function parseWithPosition<Parsed>(format: Format, text: string, parse: (text: string) => Parsed): Parsed {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new SyntaxError(locateFault(format, text) ?? error.message);
  }
}
