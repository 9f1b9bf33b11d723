import { until } from "../../support/until.ts";

/** Reads an event stream in the background. Comments arrive as events of the type `comment`. */
export async function listen(api, query = "", headers: object = {}) {
  const hangUp = new AbortController();
  const response = await api.raw(`/api/events${query}`, { headers, signal: hangUp.signal });
  const events = [];
  const read = async () => {
    let buffer = "";
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const blocks = (buffer + text).split("\n\n");
      buffer = blocks.pop();
      for (const block of blocks) {
        const fields = Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/s)));
        if (fields.data) events.push({ id: Number(fields.id), type: fields.event, data: JSON.parse(fields.data) });
        if (block.startsWith(":")) events.push({ type: "comment" });
      }
    }
  };
  // The stream only ever ends by being cut, from one side or the other.
  read().catch(() => {});
  return {
    response,
    events,
    of: (type: string) => events.filter((event) => event.type === type),
    next: (type: string, matches = (_data) => true) =>
      until(`a ${type} event`, () => events.find((event) => event.type === type && matches(event.data))),
    [Symbol.dispose]: () => hangUp.abort(),
  };
}
