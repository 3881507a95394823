/** The transcripts that `asr serve` has made for this browser, which keeps them with their audio. */
import { changed } from "./model/draft.js";

/**
 * @typedef {import("./model/draft.js").Summary} Summary
 * @typedef {{id: string, name: string, saved: number, version: number, summary: Partial<Summary>}} Entry
 */

const TABLES = ["entries", "segments", "recordings"];

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(...tables: IDBObjectStore[]) => Promise<T>} work gets those of TABLES
 * @returns {Promise<T>} once it is committed
 */
async function transact(mode, work) {
  if (!database) {
    const request = indexedDB.open("asr");
    request.onupgradeneeded = () => TABLES.map((name) => request.result.createObjectStore(name));
    database = resultOf(request);
  }
  const transaction = (await database).transaction(TABLES, mode);
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const tables = TABLES.map((name) => transaction.objectStore(name));
  return (await Promise.all([work(...tables), committed]))[0];
}

/** @returns {Promise<Entry[]>} the latest first */
export async function listEntries() {
  /** @type {Entry[]} */
  const all = await transact("readonly", (entries) => resultOf(entries.getAll()));
  return all.sort((a, b) => b.saved - a.saved);
}

/**
 * @param {string} id
 * @returns {Promise<File | undefined>}
 */
export const findRecording = (id) =>
  transact("readonly", (_entries, _segments, recordings) => resultOf(recordings.get(id)));

/** @param {string} id */
export const deleteEntry = (id) =>
  transact("readwrite", async (...tables) => tables.map((table) => table.delete(id)));

/**
 * @param {string} id
 * @param {Partial<Summary>} summary
 */
export function describeEntry(id, summary) {
  return transact("readwrite", async (entries) => {
    /** @type {Entry | undefined} */
    const entry = await resultOf(entries.get(id));
    if (entry) entries.put({ ...entry, summary, version: entry.version + 1 }, id);
  });
}

/**
 * @param {string} id
 * @param {File} [newFile] of a transcript that is not yet kept, and is from its first words on
 * @returns {import("./model/saver.js").Store}
 */
export function shelfStore(id, newFile) {
  let unkept = newFile;
  return {
    id,
    place: "in this browser",
    load: (known) =>
      transact("readonly", async (entries, segments) => {
        /** @type {Entry | undefined} */
        const entry = await resultOf(entries.get(id));
        if (!entry || String(entry.version) === known) return { version: known };
        return {
          ...entry.summary,
          version: String(entry.version),
          segments: await resultOf(segments.get(id)),
        };
      }),
    async save(change) {
      const outcome = await transact("readwrite", async (entries, segments) => {
        /** @type {Entry | undefined} */
        const entry =
          (await resultOf(entries.get(id))) ??
          (unkept && { id, name: unkept.name, version: 0, summary: {} });
        if (!entry) throw new Error("it was deleted from this browser");
        const before = (await resultOf(segments.get(id))) ?? [];
        const after = changed(before, change);
        segments.put(after, id);
        entries.put({ ...entry, saved: Date.now(), version: entry.version + 1 }, id);
        const removedNone = after.length === before.length + change.add.length;
        const clashed = removedNone && change.remove.length > 0 && change.add.length > 0;
        return { version: String(entry.version + 1), previous: String(entry.version), clashed };
      });
      const file = unkept;
      unkept = undefined;
      // Apart from the text, which must be kept even if there is no room for a long video.
      if (file)
        transact("readwrite", async (_entries, _segments, recordings) =>
          recordings.put(file, id),
        ).catch(() => {});
      return outcome;
    },
  };
}
