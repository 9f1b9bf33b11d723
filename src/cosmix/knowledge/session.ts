import { messageOf } from "../../host/refusal.ts";
import { type Domain, domainOf, GENERAL, type Scope, searchScope } from "../../knowledge/domain.ts";
import { localModel } from "../../knowledge/model/source.ts";
import { type Knowledge, openKnowledge } from "../../knowledge/open.ts";
import { SkillLibrary } from "../../knowledge/skills/library.ts";
import { UNATTENDED } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";

/** A process's knowledge. Its backend is chosen once, and no failure changes it. */
export class KnowledgeSession {
  readonly skills: SkillLibrary;
  readonly cwd = process.cwd();
  private isEmbedding = false;

  constructor(readonly knowledge: Knowledge) {
    this.skills = new SkillLibrary(knowledge);
  }

  scopeFor(asked: string | undefined): Scope {
    return searchScope(asked, this.cwd, this.knowledge.settings);
  }

  /** Where a new skill belongs. */
  homeFor(asked: string | undefined): Domain {
    const here = domainOf(this.cwd, this.knowledge.settings);
    if (!asked || asked === here.name) return here;
    return { name: asked === "all" ? GENERAL : asked };
  }

  /** Fills in missing vectors between calls, for as long as the process lives. */
  embedInBackground(): void {
    if (this.isEmbedding || this.knowledge.backend.pendingVectors() === 0) return;
    this.isEmbedding = true;
    this.knowledge.backend
      .embedPending(UNATTENDED)
      .catch((error) => console.error(`Embedding stopped, and goes on at the next search: ${messageOf(error)}`))
      .finally(() => {
        this.isEmbedding = false;
      });
  }
}

/** A server goes on downloading the model after a search has answered without it. */
const SERVER_PATIENCE_MS = 4000;

const sessions = new WeakMap<CosmixContext, KnowledgeSession>();

export function serverSession(context: CosmixContext): KnowledgeSession {
  const { env } = context;
  const session =
    sessions.get(context) ?? new KnowledgeSession(openKnowledge(env, localModel(env, SERVER_PATIENCE_MS)));
  sessions.set(context, session);
  return session;
}

/** A command waits for the download, which would end with it. */
export function commandSession({ env }: CosmixContext): KnowledgeSession {
  return new KnowledgeSession(openKnowledge(env, localModel(env)));
}
