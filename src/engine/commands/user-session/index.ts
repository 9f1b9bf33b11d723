import type { UserSession } from "../../drivers/callbacks.ts";
import { type Repo, repoAt } from "../../store/repo.ts";
import { takeUserEvent, takeUserReading } from "./hooks.ts";
import { awaitNews } from "./listen.ts";

export function openUserSession(root: string, gitDir: string, onEvent: (repo: Repo) => void): UserSession {
  const repo = repoAt({ root, git_dir: gitDir }, process.env);
  return {
    repo,
    takeEvent(conversation, event) {
      onEvent(repo);
      return takeUserEvent(repo, conversation, event);
    },
    takeReading: (reading) => takeUserReading(repo, reading),
    awaitNews: (conversation) => awaitNews(repo, conversation),
  };
}
