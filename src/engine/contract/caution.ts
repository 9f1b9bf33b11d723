/** Something that a person should know before agents start, and that stops nothing. */
export interface Caution {
  detail: string;
  remedy: string;
}
