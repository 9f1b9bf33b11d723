import { textOf } from "../values/text.ts";
import type { Arguments } from "./builtin.ts";

/** The most that `toFixed` and `toExponential` give. */
const MAX_PLACES = 100;

export function checkPlaces(args: Arguments, places: number): number {
  if (places > MAX_PLACES) throw args.error(`at most ${MAX_PLACES} places can be shown`, "VALUE_OUT_OF_RANGE");
  return places;
}

/** JavaScript rounds an exact half up, and C to the even digit. This gives the digits where the two differ. */
function evenTie(exact: string, places: number): string | undefined {
  const cut = exact.indexOf(".") + 1 + places;
  const truncated = exact.slice(0, places === 0 ? cut - 1 : cut);
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(truncated) ? truncated : undefined;
}

/** Like C's `%.Nf`. */
export function fixed(value: number, places: number): string {
  if (!Number.isFinite(value)) return textOf(value);
  if (Math.abs(value) >= 1e21) return BigInt(value) + (0).toFixed(places).slice(1);
  return evenTie(value.toFixed(MAX_PLACES), places) ?? value.toFixed(places);
}

/** The two parts of C's `%.Ne`. */
export function scientific(value: number, places: number): { digits: string; power: number } {
  const [exact = "", exactPower] = value.toExponential(MAX_PLACES).split("e");
  const tie = evenTie(exact, places);
  const [digits = "", power] = tie ? [tie, exactPower] : value.toExponential(places).split("e");
  return { digits, power: Number(power) };
}
