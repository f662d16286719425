// All that the rater has done, as records that are only ever added to. They are kept in IndexedDB, since localStorage
// loses writes to a killed browser and to a second tab. Any local page may read them, so they hold no case text.
/* global packet, byId */
/* exported journal, randomId */

function randomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

const journal = {
  /** The two kinds of record that go into a labels file, each in the order that the study will give them. */
  events: [],
  practice: [],
  /** Each case's events. */
  byCase: new Map(),
  /** The ids of the records that are in a labels file. */
  filed: new Set(),
  known: new Set(),
  clock: packet.clock,
  database: null,
  lastKey: 0,

  async open() {
    try {
      this.database = await new Promise((resolve, reject) => {
        const request = indexedDB.open(`biosec-review ${packet.heading.study} ${packet.heading.packet}`);
        request.onupgradeneeded = () => {
          request.result.createObjectStore("records", { autoIncrement: true });
          request.result.createObjectStore("drafts", { keyPath: "case" });
        };
        request.onsuccess = () => resolve(request.result);
        request.onerror = () => reject(request.error);
      });
      this.database.onclose = this.database.onversionchange = () => this.giveUpStorage();
      await this.add(() => []);
    } catch {
      this.giveUpStorage();
    }
  },

  giveUpStorage() {
    this.database?.close();
    this.database = null;
    byId("no-storage").hidden = false;
  },

  /**
   * Take in what other tabs have stored, then store the records that `make` gives, all in one transaction.
   * It resolves once they are on disk. If it rejects, they were not added, and later ones are kept in memory only.
   */
  async add(make) {
    if (!this.database) return this.take(make());
    try {
      this.take(await this.commit(make));
    } catch (error) {
      this.giveUpStorage();
      throw error;
    }
  },

  commit(make) {
    return new Promise((resolve, reject) => {
      const transaction = this.database.transaction("records", "readwrite", { durability: "strict" });
      const store = transaction.objectStore("records");
      const unseen = IDBKeyRange.lowerBound(this.lastKey, true);
      const [keys, stored] = [store.getAllKeys(unseen), store.getAll(unseen)];
      let made = [];
      stored.onsuccess = () => {
        this.lastKey = keys.result.at(-1) ?? this.lastKey;
        this.take(stored.result);
        made = make();
        for (const record of made) store.add(record);
      };
      transaction.oncomplete = () => resolve(made);
      transaction.onabort = () => reject(transaction.error);
    });
  },

  /** A record is `{event}`, `{answer}` or `{filed}`. Taking one twice changes nothing. */
  take(records) {
    for (const { event, answer, filed } of records) {
      for (const uuid of filed ?? []) this.filed.add(uuid);
      const entry = event ?? answer;
      if (!entry || this.known.has(entry.uuid)) continue;
      this.known.add(entry.uuid);
      this.clock = Math.max(this.clock, entry.clock);
      insertInOrder(event ? this.events : this.practice, entry);
      if (event) this.byCase.set(event.case, insertInOrder(this.byCase.get(event.case) ?? [], event));
    }
  },

  /**
   * What a new record starts from. Its clock is the time in microseconds, which orders it among other browsers' records.
   * Even where this computer's time is wrong, it comes after the clock `after`, and after all that this page knows of.
   */
  stamp(after = 0) {
    this.clock = Math.max(Date.now() * 1000, this.clock + 1, after + 1);
    return { uuid: randomId(), clock: this.clock };
  },

  /** Store the note that is being written on a case, or with null forget it. */
  keepDraft(caseId, text) {
    return this.withDrafts((drafts) => (text === null ? drafts.delete(caseId) : drafts.put({ case: caseId, text })));
  },

  /** A note that was neither saved nor cancelled, as `{case, text}`. */
  async findDraft() {
    return (await this.withDrafts((drafts) => drafts.getAll()))?.[0];
  },

  withDrafts(ask) {
    return new Promise((resolve) => {
      if (!this.database) return resolve();
      const transaction = this.database.transaction("drafts", "readwrite");
      const request = ask(transaction.objectStore("drafts"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => resolve();
      transaction.commit(); // at once, since the page may be about to unload
    });
  },

  unfiled(entries) {
    return entries.filter((entry) => !this.filed.has(entry.uuid));
  },
};

function insertInOrder(entries, entry) {
  const earlier = (other) => other.clock < entry.clock || (other.clock === entry.clock && other.uuid < entry.uuid);
  entries.splice(entries.findLastIndex(earlier) + 1, 0, entry);
  return entries;
}
