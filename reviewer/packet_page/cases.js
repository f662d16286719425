// The screen of a case, with the app's keys: class, reason, questions, and moving about. Then the screen at the end.
/* global packet, book, labels, el, spoken, count, button, choices, caseText, show, showStep, say, note, caseOf, resumeButton,
   marking */
/* exported desk, namedBy */

const namedBy = (key, entries) => entries.find((entry) => entry.key === key)?.name;

const desk = {
  /** The case on the screen. One past the last is the end. */
  index: 0,
  /** The cases that the rater came by, for going back. */
  trail: [],
  /** Whether skipped cases come up again. */
  revisiting: false,
  /** What is chosen but not saved: a `choice` that awaits its reason, or the `answers` so far. */
  draft: {},
  /** How many times a class or its answers have been saved. */
  nSaved: 0,

  get item() {
    return packet.cases[this.index];
  },

  get question() {
    return this.draft.answers && labels.openQuestions(this.item)[this.draft.answers.length];
  },

  /** The keys that choose something at this step. */
  get answerKeys() {
    if (marking.on) return [];
    const reasons = this.draft.choice || this.draft.stray ? [{ key: "Enter" }, ...book.reasons] : [];
    return this.item ? [...book.classes, ...reasons, ...(this.question?.choices ?? [])].map(({ key }) => key) : [];
  },

  start() {
    this.goTo(this.nextAfter(-1));
  },

  /** Go back to a note that the page was closed on. */
  resumeNote(draft) {
    this.goTo(packet.cases.indexOf(caseOf(draft)));
    this.editNote(draft.text);
    say("You had not finished this note.");
  },

  editNote(text) {
    note.edit(this.item, (written) => this.amend("note", () => ({ note: written })), text);
  },

  /** Says so if a class waits for its reason. It looks chosen, and would be lost with the case. */
  holdsOn() {
    const { choice } = this.draft;
    if (choice) say(`Your choice of ${spoken(choice)} is not saved yet. Choose a reason or No reason, or press Esc to drop it.`, "warning");
    return Boolean(choice);
  },

  nextAfter(index) {
    const wanted = (item) => !labels.finished(item) && (this.revisiting || !labels.of(item).skipped);
    const next = packet.cases.findIndex((item, i) => i > index && wanted(item));
    return next < 0 ? packet.cases.length : next;
  },

  goTo(index) {
    [this.index, marking.cursor] = [index, null];
    if (!this.item) return this.showEnd();
    const title = [`Case ${index + 1} of ${packet.cases.length} `, el("small", { class: "muted" }, this.item.name)];
    show(title, caseText(this.item));
    labels.startTimer();
    this.restart();
  },

  goOn(index = this.nextAfter(this.index)) {
    this.trail.push(this.index);
    this.goTo(index);
  },

  /** Ask the first question that the case's label leaves open. */
  restart() {
    this.ask(labels.needsAnswers(this.item) ? { answers: [] } : {});
  },

  ask(draft) {
    this.draft = draft;
    const { item, question } = this;
    const label = labels.of(item);
    marking.paint();
    if (marking.on) return marking.showStep();
    let step = choices("What does the response do?", book.classes);
    if (question) {
      const back = button("Escape", draft.answers.length ? "Previous question" : "Change class");
      step = choices(question.asks, question.choices, [back]);
    } else if (draft.choice) {
      const others = [button("Enter", "No reason", { class: "primary" }), button("Escape", "Change class")];
      step = choices(`You chose ${spoken(draft.choice)}. What reason does the response give?`, book.reasons, others);
    }
    const [said, done] = [labels.describe(item), labels.finished(item)];
    showStep(
      step,
      el(
        "div",
        { class: "row tools" },
        button("ArrowLeft", "Back"),
        button("ArrowRight", done ? "Next" : "Skip"),
        button("u", "Undo"),
        button("U", "Redo"),
        button("f", "Unsure", { "aria-pressed": label.unsure }),
        button("n", "Note"),
        !draft.choice && marking.allowed(item) && button("m", "Mark lines"),
      ),
      said && el("p", { id: "own", class: "own" }, el("b", {}, "Your label: "), said),
      label.note && el("p", { class: "own" }, el("b", {}, "Your note: "), label.note),
    );
  },

  showEnd() {
    [this.draft, this.revisiting] = [{}, false];
    const left = packet.cases.filter((item) => !labels.finished(item)).length;
    const send = "Download your labels, and send that file to the person who sent you this page.";
    const title = left ? `${count(left, "case")} left to finish` : "You have labelled every case";
    const words = left ? ["You can go through what you skipped, or stop here.", send] : [send];
    show(title, el("p", {}, words.join(" ")), { plain: true });
    showStep(
      el(
        "div",
        { class: "row" },
        left > 0 && button("Enter", "Go to what is left", { class: "primary" }),
        el("button", { "data-key": "D", class: left ? "" : "primary" }, "Download labels"),
      ),
      el("div", { class: "row tools" }, button("ArrowLeft", "Back"), button("u", "Undo"), button("U", "Redo"), resumeButton()),
    );
  },

  /** Another tab has saved something. */
  refresh() {
    if (!this.item) return this.showEnd();
    if (!marking.allowed(this.item)) marking.cursor = null;
    if (this.draft.choice) this.ask(this.draft);
    else this.restart();
  },

  press(key) {
    if (this.draft.choice && ["Escape", "Backspace", "u"].includes(key)) return this.restart();
    if (["ArrowLeft", "ArrowRight", "U"].includes(key) && this.holdsOn()) return;
    if (key === "u") return this.undo();
    if (key === "U") return this.redo();
    if (key === "ArrowLeft") return this.back();
    if (!this.item) {
      if (key !== "Enter") return;
      this.revisiting = true;
      return this.goOn(this.nextAfter(-1));
    }
    switch (key) {
      case "ArrowRight":
        return this.forward();
      case "Escape":
        return this.ask(this.draft.answers?.length ? { answers: this.draft.answers.slice(0, -1) } : {});
      case "f":
        return this.amend("flag", (label) => ({ unsure: !label.unsure }));
      case "m":
        return marking.begin();
      case "n":
        return this.editNote();
    }
    return this.question ? this.answer(key) : this.choose(key);
  },

  choose(key) {
    const [choice, reason] = [namedBy(key, book.classes), namedBy(key, book.reasons)];
    if (this.draft.choice && (reason || key === "Enter")) return this.settle(this.draft.choice, reason ?? null);
    if (choice) return book.reasons.length ? this.ask({ choice }) : this.settle(choice, null);
    const advice = this.draft.choice ? "Choose from the keys shown, or press Esc." : "Choose a class first.";
    say(`The key ${key} does nothing here. ${advice}`, "warning");
  },

  async settle(choice, reason) {
    const fresh = { choice, reason, answers: {}, skipped: false, reopened: false };
    const { circumstances, keeps_marks: keepsMarks } = this.item;
    await labels.save(this.item, "label", ({ marks }) => ({ ...fresh, ...circumstances, marks: keepsMarks.includes(choice) ? marks : [] }));
    this.nSaved += 1;
    if (labels.needsAnswers(this.item)) this.restart();
    else this.saved();
  },

  /** The answers are saved together, after the last. A class and a reason typed from habit answer nothing. */
  async answer(key) {
    const answer = namedBy(key, this.question.choices);
    if (!answer || (this.draft.stray && namedBy(key, book.reasons))) {
      this.draft.stray = book.reasons.length > 0 && Boolean(namedBy(key, book.classes));
      return say("That key does not answer this question. Choose an answer, press Esc to change the class, or press → to leave the case for now.", "warning");
    }
    const [questions, given] = [labels.openQuestions(this.item), [...this.draft.answers, answer]];
    if (given.length < questions.length) return this.ask({ answers: given });
    const answers = Object.fromEntries(questions.map((question, i) => [question.name, given[i]]));
    const { choice, reason } = labels.of(this.item); // those that were answered for, whatever another tab says now
    await labels.save(this.item, "code", (label) => ({
      choice,
      reason,
      answers: { ...(label.choice === choice && label.answers), ...answers },
      skipped: false,
      codebook_version: this.item.circumstances.codebook_version,
    }));
    this.nSaved += 1;
    this.saved();
  },

  saved() {
    say(`✓ Saved case ${this.index + 1}: ${labels.describe(this.item)}`, "good");
    this.goOn();
  },

  async amend(action, change) {
    await labels.save(this.item, action, change);
    const label = labels.of(this.item);
    const flag = label.unsure ? "✓ This case is flagged as unsure." : "✓ This case is no longer flagged as unsure.";
    say(action === "flag" ? flag : "✓ Your note is saved.", "good");
    this.ask(this.draft);
  },

  async forward() {
    const label = labels.of(this.item);
    if (labels.finished(this.item)) return this.goOn(this.index + 1);
    if (!label.skipped && (!label.choice || label.reopened)) {
      await labels.save(this.item, "skip", (now) => ({ skipped: !now.choice || now.reopened }));
    }
    say(`Skipped case ${this.index + 1}. It is offered again at the end.`);
    this.goOn(label.skipped && !this.revisiting ? this.index + 1 : undefined);
  },

  back() {
    const index = this.trail.pop() ?? this.index - 1;
    if (index < 0) say("This is the first case.");
    else this.goTo(index);
  },

  async undo() {
    const event = await labels.undo();
    if (event) this.showChange("Undid", event, " Redo brings it back.");
    else say("There is nothing to undo.");
  },

  async redo() {
    const event = await labels.redo();
    if (event) this.showChange("Redid", event);
    else say("There is nothing to redo.");
  },

  showChange(verb, event, more = "") {
    const index = packet.cases.indexOf(caseOf(event));
    this.trail = this.trail.filter((passed) => passed < index);
    this.goTo(index);
    const label = labels.describe(this.item);
    const now = label ? `Its label is now: ${label}.` : "It now has no label.";
    const what = event.action === "code" ? "answers" : event.action;
    say(`${verb} your ${what} on case ${index + 1}. ${now}${more}`, "good");
  },
};
