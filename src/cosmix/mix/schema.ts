import Type, { type Static } from "typebox";

export const Timeout = Type.Optional(
  Type.Number({ exclusiveMinimum: 0, description: "Stop the script after this many seconds." }),
);

export const MixResult = Type.Object({
  result: Type.String({ description: 'stdout, then any stderr under "--- stderr ---"; or "(no output)".' }),
  stdout: Type.String(),
  stderr: Type.String(),
  exit_code: Type.Integer(),
  engine: Type.String({
    description: '"embedded", or the version line and path of the mix that ran the script.',
  }),
  stopped: Type.Optional(Type.String({ description: "The limit that ended it: timeout, output or memory." })),
  error: Type.Optional(
    Type.Object(
      {
        code: Type.String(),
        message: Type.String(),
        line: Type.Integer(),
        column: Type.Integer(),
        file: Type.Optional(Type.String()),
      },
      { description: "The uncaught error, if the embedded engine met one." },
    ),
  ),
});
export type MixResult = Static<typeof MixResult>;
