import type { ModelRequest } from "../../src/cosaw/demo/scripted-model.ts";
import { until } from "./until.ts";

/** When each text first reached the scripted model, on the clock of `performance.now()`. */
export class Arrivals {
  private readonly heard: { at: number; text: string }[] = [];

  note({ turns }: ModelRequest) {
    this.heard.push({ at: performance.now(), text: turns.map(({ text }) => text).join("\n") });
  }

  of(text: string) {
    return until(`"${text}" to reach the model`, () => this.heard.find((each) => each.text.includes(text))?.at);
  }
}
