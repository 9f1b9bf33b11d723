import { Refusal } from "../../../host/refusal.ts";
import { didYouMean } from "../../../operation/suggest.ts";
import { quote } from "../../../operation/validate.ts";
import { step } from "../../contract/remedies.ts";
import { tasksOf } from "../../model/workflow.ts";
import { listed } from "../../session/prompts/send-backs.ts";
import type { Engine } from "../../session/runtime.ts";
import { knownRepos } from "../../store/repo.ts";
import { allStores, liveStores, type WorkflowStore } from "../../store/workflow-store.ts";
import { repoIfAny, theOnly } from "./locate.ts";

/** Names as people type them. Programs give whole ones, since they may be asking whether a name is taken. */

export type NameKind = "workflow" | "session";

export interface Named {
  kind: NameKind;
  name: string;
  store: WorkflowStore;
}

/** This repo's first and then, unless a repo was named, those of this user's others. */
export async function allNames(engine: Engine, kinds: readonly NameKind[], folder?: string): Promise<Named[]> {
  const here = await repoIfAny(engine, folder);
  const others = folder ? [] : knownRepos(engine.env).filter(({ gitDir }) => gitDir !== here?.gitDir);
  return [...(here ? allStores(here) : []), ...others.flatMap(liveStores)].flatMap((store) => {
    const record = kinds.includes("session") ? store.readIfAble() : undefined;
    const sessions = (record ? tasksOf(record) : []).map(
      ({ session }): Named => ({ kind: "session", name: session, store }),
    );
    return kinds.includes("workflow") ? [{ kind: "workflow", name: store.id, store }, ...sessions] : sessions;
  });
}

export async function findByPrefix(
  engine: Engine,
  prefix: string,
  kinds: readonly NameKind[],
  folder?: string,
): Promise<Named> {
  const all = await allNames(engine, kinds, folder);
  const matches = all.filter(({ name }) => name.startsWith(prefix));
  const names = [...new Set(matches.map(({ name }) => name))];
  const wanted = names.length === 1 ? names[0] : prefix;
  // A live record outranks a committed one from another host, whose sessions may have the same names.
  const exact = matches.filter(({ name }) => name === wanted);
  const live = exact.filter(({ store }) => !store.isSnapshot);
  const found = live[0] ?? exact[0];
  if (found?.kind === "workflow" && found.store.repo.gitDir !== (await repoIfAny(engine, folder))?.gitDir) {
    theOnly(live.map(({ store }) => store));
  }
  if (found) return found;
  if (names.length > 1) throw new Refusal("invalid", `${quote(prefix)} could be ${listed(names)}. Type more of it.`);
  const hint = didYouMean(
    prefix,
    all.map(({ name }) => name),
  );
  throw new Refusal("not_found", `No ${kinds.join(" or ")} begins with ${quote(prefix)}.${hint}`, [
    step("To see what there is,", "status"),
  ]);
}
