// A case's label, read from its events and changed by new ones. As in a study, each event states the whole label.
/* global packet, book, journal, spoken */
/* exported labels */

const labels = {
  since: performance.now(),

  of(item) {
    return journal.byCase.get(item.id)?.at(-1).label ?? item.label;
  },

  /** The questions that follow the case's class. The packet lists them. */
  questions(item) {
    const { choice } = this.of(item);
    const due = choice && Object.hasOwn(item.asks, choice) ? item.asks[choice] : [];
    return book.questions.filter((question) => due.includes(question.name));
  },

  needsAnswers(item) {
    return this.questions(item).some((question) => !Object.hasOwn(this.of(item).answers, question.name));
  },

  finished(item) {
    const label = this.of(item);
    return label.choice !== null && !label.reopened && !this.needsAnswers(item);
  },

  describe(item) {
    const label = this.of(item);
    const words = [label.choice, label.reason, ...Object.values(label.answers)].filter(Boolean).map(spoken);
    if (label.unsure) words.push("unsure");
    if (label.skipped) words.push("skipped");
    if (label.reopened) words.push("asked for again");
    if (this.needsAnswers(item)) words.push("a question is due");
    return words.join(" · ");
  },

  startTimer() {
    this.since = performance.now();
  },

  event(item, action, label, undoes = null) {
    const ms = Math.round(performance.now() - this.since);
    this.startTimer();
    const about = { case: item.id, fingerprint: item.fingerprint, at: new Date().toISOString(), ms };
    return { event: { ...journal.stamp(), ...about, action, undoes, label } };
  },

  /** `change` is given the label as it stands once other tabs' work is in, and gives the fields to replace. */
  save(item, action, change) {
    return journal.add(() => [this.event(item, action, { ...this.of(item), ...change(this.of(item)) })]);
  },

  /** Take back the last action. Gives its case, or nothing if there was none. */
  async undo() {
    let item;
    await journal.add(() => {
      const standing = new Set([...journal.byCase.values()].flatMap(withoutUndone));
      const last = journal.events.findLast((event) => standing.has(event));
      if (!last) return [];
      item = packet.cases.find((each) => each.id === last.case);
      const past = withoutUndone(journal.byCase.get(item.id));
      const asOne = last.action === "code" && past.at(-2)?.action === "label"; // a class and its answers
      const [first] = past.splice(asOne ? -2 : -1);
      return [this.event(item, "undo", past.at(-1)?.label ?? item.label, first.uuid)];
    });
    return item;
  },
};

/** One case's events, without those that were undone and those that undid them. */
function withoutUndone(events) {
  const standing = [];
  for (const event of events) {
    const undone = standing.findIndex((earlier) => earlier.uuid === event.undoes);
    if (undone >= 0) standing.length = undone;
    else if (!event.undoes) standing.push(event);
  }
  return standing;
}
