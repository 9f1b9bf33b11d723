const UNSPACED_RUN =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const NON_ASCII = /[\u0080-\uffff]/;
const LONGEST_WORD = 80;
/** Where one word of a name such as `maxAckPending` or `HTTPServer` ends and the next begins. */
const HUMP = /(?<=[a-z]{2}|[a-z]\d)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
const MIXED_CASE_WORD = /(?<![A-Za-z\d])[A-Za-z][a-z\d]*[A-Z][A-Za-z\d]*/g;

/** Marks count as letters, or Indic words would fall apart at every vowel. */
export const FTS_TOKENIZER = `"porter unicode61 remove_diacritics 2 categories 'L* N* M*'"`;

const STOP_WORDS = new Set(
  `a about an and any are as at be been being but by can could did do does for from had has have how i if
  in into is it its me my no not of on or our s should so such t than that the their them then there these
  they this those to us was we were what when where which while who why will with would you your`.split(/\s+/),
);

/** Each character, then each pair of neighbours: the usual stand-in for words that no space divides. */
function charactersAndPairs(run: string): string {
  const characters = run.match(/[\p{L}\p{N}]\p{M}*/gu) ?? [];
  const pairs = characters.slice(1).map((character, index) => characters[index] + character);
  return ` ${[...characters, ...pairs].join(" ")} `;
}

function isSayable(word: string): boolean {
  return /^[A-Za-z][a-z]{2}/.test(word) && /[aeiouy]/i.test(word);
}

/** The name, then its words, so that it matches both itself and its spelling with underscores. */
function nameAndWords(name: string): string {
  const words = name.length <= LONGEST_WORD ? name.split(HUMP) : [];
  // The pieces of an abbreviation, such as `scFv` or `FoxO`, would only match by chance.
  const isMadeOfWords = words.length > 1 && words.some(isSayable) && (words.length > 2 || words[1]?.length !== 1);
  return isMadeOfWords ? `${name} ${words.join(" ")}` : name;
}

/** Text as the full-text index takes it, whether from a document or a query. */
export function searchable(text: string): string {
  const spaced = NON_ASCII.test(text) ? text.normalize("NFKC").replace(UNSPACED_RUN, charactersAndPairs) : text;
  return spaced.replace(MIXED_CASE_WORD, nameAndWords);
}

/** Letters and digits only, in order and with repeats. No word can be read as query syntax once quoted. */
export function wordsOf(text: string): string[] {
  const words = searchable(text).toLowerCase().match(WORD) ?? [];
  return words.filter((word) => word.length <= LONGEST_WORD);
}

export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word);
}

/** The distinct words worth searching for. A query such as "to be or not to be" keeps them all. */
export function queryWords(text: string): string[] {
  const words = [...new Set(wordsOf(text))];
  const telling = words.filter((word) => !isStopWord(word));
  return telling.length > 0 ? telling : words;
}
