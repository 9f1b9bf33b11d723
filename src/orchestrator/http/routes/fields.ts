import { Type } from "typebox";
import { DEFAULT_PAGE_SIZE } from "../../database/page.ts";
import { VERDICT_SECONDS } from "../../service/workflows.ts";

const LARGEST_PAGE = 1000;

export const paged = {
  limit: Type.Optional(
    Type.Integer({
      description: "How many to a page.",
      default: DEFAULT_PAGE_SIZE,
      minimum: 1,
      maximum: LARGEST_PAGE,
      expected: `a whole number from 1 to ${LARGEST_PAGE}`,
    }),
  ),
  cursor: Type.Optional(Type.String({ description: "From the Link header of the page before." })),
};

export const untilVerdict = {
  timeout: Type.Optional(
    Type.Number({
      description: "Seconds after which to answer as things stand. The work goes on.",
      default: VERDICT_SECONDS,
      minimum: 0,
      maximum: 900,
    }),
  ),
};
