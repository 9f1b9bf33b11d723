import { Type } from "typebox";
import { closed } from "../../../operation/closed.ts";
import { cursorOf } from "../../database/page.ts";
import { BriefId, BriefRequest } from "../../service/requests.ts";
import { StoredBrief } from "../../shapes.ts";
import { route } from "../route.ts";
import { paged } from "./fields.ts";

const Ignored = Type.Optional(Type.String({ description: "Ignored, so that a brief can be sent back as read." }));

export const BRIEF_ROUTES = [
  route({
    name: "brief_create",
    method: "POST",
    path: "/api/briefs",
    status: 201,
    description: "Store a brief, to launch later as a task or as a workflow's prompt.",
    input: BriefRequest,
    output: StoredBrief,
    run: (request, { briefs }) => briefs.create(request),
  }),
  route({
    name: "brief_list",
    method: "GET",
    path: "/api/briefs",
    description: "List the stored briefs, newest first.",
    input: closed(paged),
    output: Type.Array(StoredBrief),
    cursorOf: ({ created_at, id }) => cursorOf(created_at, id),
    run: (page, { briefs }) => briefs.list(page),
  }),
  route({
    name: "brief_get",
    method: "GET",
    path: "/api/briefs/:id",
    description: "Show a stored brief.",
    input: closed({ id: BriefId }),
    output: StoredBrief,
    run: ({ id }, { briefs }) => briefs.get(id),
  }),
  route({
    name: "brief_replace",
    method: "PUT",
    path: "/api/briefs/:id",
    description: "Replace a stored brief. Work that was launched from it keeps the text that it got.",
    input: closed({
      id: BriefId,
      ...BriefRequest.properties,
      created_at: Ignored,
      updated_at: Ignored,
      if_updated_at: Type.Optional(
        Type.String({ description: "The updated_at that you read. If it has changed since, the answer is 409." }),
      ),
    }),
    output: StoredBrief,
    run: ({ id, if_updated_at, ...request }, { briefs }) => briefs.replace(id, request, if_updated_at),
  }),
  route({
    name: "brief_delete",
    method: "DELETE",
    path: "/api/briefs/:id",
    status: 204,
    description: "Delete a stored brief.",
    input: closed({ id: BriefId }),
    output: Type.Void(),
    run: ({ id }, { briefs }) => briefs.delete(id),
  }),
];
