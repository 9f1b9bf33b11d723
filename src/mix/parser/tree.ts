import type { Token } from "../syntax/token.ts";

/** Binary operators, from the loosest to the tightest. All of them group leftwards. */
export const PRECEDENCE = [
  ["or"],
  ["and"],
  ["==", "!=", "<", "<=", ">", ">=", "eq", "ne"],
  ["??"],
  [".."],
  ["+", "-"],
  ["*", "/", "%"],
  ["**"],
] as const;

export type BinaryOperator = (typeof PRECEDENCE)[number][number];

export type Block = Statement[];

export interface Program {
  body: Block;
  legacyClosers: readonly Token[];
}

export type Loader = "require" | "include" | "source";

export interface FunctionDefinition {
  name?: string;
  parameters: { name: string; fallback?: Expression }[];
  body: Block;
}

/** A verb and its arguments: one line of `address`, or what follows the target of `send` and `emit`. */
export interface Message {
  at: number;
  verb: Expression;
  args: { key?: string; value: Expression }[];
}

export interface Branch {
  test: Expression;
  body: Block;
}

/** `.name` is kept apart from `["name"]`, since it insists on a map. */
export type Accessor = { kind: "field"; name: string } | { kind: "index"; index: Expression };

/** `at` is the offset in the source that an error in this node points to. */
export type Expression = { at: number } & (
  | { kind: "literal"; value: null | boolean | number | string }
  | { kind: "variable"; name: string }
  | { kind: "template"; parts: Expression[] }
  | { kind: "home" }
  | { kind: "interpolation"; path: string[]; fallback?: { when: "nil" | "falsy"; value: Expression } }
  | { kind: "list"; items: Expression[] }
  | { kind: "map"; entries: [string, Expression][] }
  | { kind: "negate" | "not"; operand: Expression }
  | { kind: "binary"; operator: BinaryOperator; left: Expression; right: Expression }
  | { kind: "ternary"; test: Expression; whenTrue: Expression; whenFalse: Expression }
  | { kind: "access"; subject: Expression; accessor: Accessor }
  | { kind: "call"; name: string; args: Expression[] }
  | { kind: "method"; name: string; subject: Expression; args: Expression[] }
  | { kind: "apply"; callee: Expression; args: Expression[] }
  | { kind: "lambda"; definition: FunctionDefinition }
  | { kind: "ifValue"; statement: Statement }
  | { kind: "capture"; command: Expression }
  | { kind: "send"; target: Expression; message: Message }
);

export interface LoopBody {
  label?: string;
  body: Block;
}

export type Statement = { at: number } & (
  | { kind: "expression"; value: Expression }
  | { kind: "word"; word: string }
  | { kind: "assign"; name: string; path: Accessor[]; value: Expression }
  | { kind: "print"; stream: "stdout" | "stderr"; values: Expression[] }
  | { kind: "if"; branches: Branch[]; otherwise: Block }
  | { kind: "select"; subject: Expression; branches: Branch[]; otherwise: Block }
  | ({ kind: "count"; name: string; from: Expression; to: Expression; step?: Expression } & LoopBody)
  | ({ kind: "each"; name: string; second?: string; subject: Expression } & LoopBody)
  | ({ kind: "while"; test?: Expression } & LoopBody)
  | { kind: "jump"; keyword: "break" | "continue"; label?: string; test?: Expression }
  | { kind: "return"; value?: Expression }
  | { kind: "die"; value: Expression }
  | { kind: "try"; body: Block; handler?: { message: string; error?: string; body: Block }; cleanup?: Block }
  | { kind: "function"; name: string; definition: FunctionDefinition }
  | { kind: "parse"; subject: Expression; slots: { name: string; after?: Expression }[] }
  | { kind: "export"; name: string; value: Expression }
  | { kind: "alias"; name?: Expression; value?: Expression }
  | { kind: "load"; loader: Loader; path: Expression }
  | { kind: "shell"; command: Expression }
  | { kind: "chain"; operator: "&&" | "||"; left: Statement; right: Statement }
  | { kind: "emit"; target: Expression; message: Message }
  | { kind: "address"; target: Expression; messages: Message[] }
);

export type ExpressionOf<Kind> = Expression & { kind: Kind };
export type StatementOf<Kind> = Statement & { kind: Kind };
