// A case's label, read from its events and changed by new ones. As in a study, each event states the whole label.
// study/records/label_history.py has the same rules for undoing, and for the events of several browsers.
/* global packet, book, journal, spoken, count */
/* exported labels, caseOf */

const labels = {
  since: performance.now(),

  of(item) {
    return outcome(item, withoutUndone(journal.byCase.get(item.id) ?? []));
  },

  /** The questions that follow the case's class, which the packet lists, and have no answer yet. */
  openQuestions(item) {
    const { choice, answers } = this.of(item);
    const due = choice && Object.hasOwn(item.asks, choice) ? item.asks[choice] : [];
    return book.questions.filter(({ name }) => due.includes(name) && !Object.hasOwn(answers, name));
  },

  needsAnswers(item) {
    return this.openQuestions(item).length > 0;
  },

  finished(item) {
    const label = this.of(item);
    return label.choice !== null && !label.reopened && !this.needsAnswers(item);
  },

  describe(item) {
    const label = this.of(item);
    const words = [label.choice, label.reason, ...Object.values(label.answers)].filter(Boolean).map(spoken);
    if (label.marks.length) words.push(`${count(label.marks.length, "line")} marked`);
    if (label.unsure) words.push("unsure");
    if (label.skipped) words.push("skipped");
    if (label.reopened) words.push("you are asked to label it again");
    if (this.needsAnswers(item)) words.push("a question is still to be answered");
    return words.join(" · ");
  },

  startTimer() {
    this.since = performance.now();
  },

  event(item, action, label, undoes = null) {
    const ms = Math.round(performance.now() - this.since);
    this.startTimer();
    const about = { case: item.id, fingerprint: item.fingerprint, at: new Date().toISOString(), ms };
    return { event: { ...journal.stamp(item.clock), ...about, action, undoes, label } };
  },

  /** `change` is given the label as it stands once other tabs' work is in, and gives the fields to replace. */
  save(item, action, change) {
    return journal.add(() => [this.event(item, action, { ...this.of(item), ...change(this.of(item)) })]);
  },

  /** Take back the last action. Gives its first event, or nothing if there was none. */
  async undo() {
    let first;
    await journal.add(() => {
      const standing = new Set([...journal.byCase.values()].flatMap(withoutUndone));
      const last = journal.events.findLast((event) => standing.has(event));
      if (!last) return [];
      const [item, past] = [caseOf(last), withoutUndone(journal.byCase.get(last.case))];
      const before = past.slice(0, -1).findLast((event) => event.action !== "mark");
      first = last.action === "code" && before?.action === "label" ? before : last; // a class and its answers are one
      past.splice(past.indexOf(first));
      return [this.event(item, "undo", outcome(item, past), first.uuid)];
    });
    return first;
  },

  /** Repeat what was last taken back. Gives its first event, or nothing if there was none. */
  async redo() {
    let undone;
    await journal.add(() => {
      undone = lastUndone();
      return undone.map((event) => this.event(caseOf(event), event.action, event.label));
    });
    return undone[0];
  },
};

const caseOf = (event) => packet.cases.find((item) => item.id === event.case);

/** What goes when the event with the uuid `first` is undone: that event, and the marks and answers that depend on it. */
function takenBack(past, first) {
  const [event, ...later] = past.slice(Math.max(past.findIndex((each) => each.uuid === first), 0));
  if (event?.uuid !== first) return [];
  const nextLabel = later.findIndex((each) => each.action === "label");
  const depends = ({ action }) => action === "mark" || (action === "code" && event.action === "label");
  return [event, ...later.slice(0, nextLabel < 0 ? later.length : nextLabel).filter(depends)];
}

/** One case's events, without those that were undone and those that undid them. */
function withoutUndone(events) {
  let past = [];
  for (const event of events) {
    const gone = event.undoes ? takenBack(past, event.undoes) : [];
    past = event.undoes ? past.filter((each) => !gone.includes(each)) : [...past, event];
  }
  return past;
}

/** The last choice, with the last note and the last flag. A skip or a mark in a browser that never saw a choice leaves it be. */
function outcome(item, past) {
  let label = item.label;
  for (const { action, label: stated } of past) {
    if (action === "note") label = { ...label, note: stated.note };
    else if (action === "flag") label = { ...label, unsure: stated.unsure };
    else if (action === "label" || action === "code") label = { ...stated, note: label.note, unsure: label.unsure };
    else if (stated.choice !== label.choice) continue;
    else if (action === "mark") label = { ...label, marks: stated.marks };
    else label = { ...label, skipped: stated.skipped };
  }
  return label;
}

/** The events of the latest undo that has not been redone. A redo repeats them, and any other action ends redoing. */
function lastUndone() {
  const says = (event) => JSON.stringify([event.case, event.action, event.label]);
  let undone = [];
  for (const event of journal.events) {
    if (event.undoes) {
      const own = journal.byCase.get(event.case);
      undone.push(takenBack(withoutUndone(own.slice(0, own.indexOf(event))), event.undoes));
    } else if (undone.length && says(event) === says(undone.at(-1)[0])) undone.at(-1).shift();
    else undone = [];
    if (undone.at(-1)?.length === 0) undone.pop();
  }
  return undone.at(-1) ?? [];
}
