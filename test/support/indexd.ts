import { createServer } from "node:net";
import { createInterface } from "node:readline";

const LIST_PAGE = 100;
const SEARCH_LIMIT = 200;

function wordsOf(text: string) {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}

/** The L2 distance between two texts as unit bags of words: a stand-in for the daemon's model. */
function distanceBetween(a: Set<string>, b: Set<string>) {
  return Math.sqrt(2 - (2 * a.intersection(b).size) / Math.sqrt(a.size * b.size || 1));
}

/**
 * cosmix-indexd's socket protocol, with the habits that a client has to cope with: metadata travels as
 * text, identical texts share an id, lists come in short pages, and distances leave out feedback.
 */
export async function startIndexd(socketPath: string) {
  const chunks = new Map();
  const state = { requests: [], refusing: new Set(), modelLoaded: true };
  let lastId = 0;

  const known = (id) => {
    if (!chunks.has(id)) throw new Error(`chunk ${id} not found`);
    return chunks.get(id);
  };
  const shown = ({ id, content, source, metadata }) => ({
    id,
    content,
    source,
    metadata,
    created: "2026-01-01",
  });
  const ofSource = (source) => [...chunks.values()].filter((chunk) => !source || chunk.source === source);

  const actions = {
    store({ texts, source, metadata }) {
      if (metadata.some((each) => typeof each !== "string")) throw new Error("metadata must be JSON strings");
      const before = lastId;
      const ids = texts.map((content, index) => {
        const twin = ofSource(source).find((chunk) => chunk.content === content);
        if (twin) return twin.id;
        lastId++;
        chunks.set(lastId, { id: lastId, content, source, metadata: metadata[index], feedback_score: 0 });
        return lastId;
      });
      return { stored: lastId - before, duplicates: ids.length - (lastId - before), ids };
    },
    search({ query, limit = 10, source, metadata_filter = [] }) {
      const words = wordsOf(query);
      const results = ofSource(source)
        .filter((chunk) => !chunk.superseded)
        .filter((chunk) => metadata_filter.every(({ field, value }) => JSON.parse(chunk.metadata)[field] === value))
        .map((chunk) => ({
          ...shown(chunk),
          feedback_score: chunk.feedback_score,
          distance: distanceBetween(words, wordsOf(chunk.content)),
        }))
        .sort((a, b) => a.distance - b.distance);
      return { results: results.slice(0, Math.min(limit, SEARCH_LIMIT)) };
    },
    update({ id, content, metadata }) {
      const chunk = known(id);
      chunk.content = content ?? chunk.content;
      chunk.metadata = metadata ?? chunk.metadata;
      return { updated: true, re_embedded: content !== undefined };
    },
    delete: ({ ids }) => ({ deleted: ids.filter((id) => chunks.delete(id)).length }),
    list({ source, limit = 10, offset = 0 }) {
      const all = ofSource(source).reverse();
      return { items: all.slice(offset, offset + Math.min(limit, LIST_PAGE)).map(shown), total: all.length };
    },
    feedback({ id, useful }) {
      known(id).feedback_score += useful ? 1 : -1;
      return { ok: true, id, feedback_score: known(id).feedback_score };
    },
    supersede({ old_id, new_id }) {
      known(new_id);
      known(old_id).superseded = true;
      return { ok: true, old_id, new_id, updated: true };
    },
    stale: () => ({ never_retrieved_old: [], low_value: [], long_dormant: [], total_chunks: chunks.size }),
    stats: () => ({ total_vectors: chunks.size, model_loaded: state.modelLoaded }),
  };

  function answer(request) {
    state.requests.push(request);
    try {
      if (state.refusing.has(request.action)) throw new Error(`cannot ${request.action}`);
      return actions[request.action](request);
    } catch (error) {
      return { error: error.message };
    }
  }

  const server = createServer((socket) => {
    socket.on("error", () => {});
    createInterface(socket).on("line", (line) => socket.write(`${JSON.stringify(answer(JSON.parse(line)))}\n`));
  });
  await new Promise((resolve) => server.listen(socketPath, resolve));
  const stop = () => new Promise((resolve) => server.close(resolve));
  return Object.assign(state, { actions, stop, [Symbol.asyncDispose]: stop });
}
