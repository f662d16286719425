// Practice: cases with a known ruling, which shows after each answer. The study scores the answers again for itself.
/* global packet, book, journal, randomId, namedBy, el, spoken, button, choices, caseText, show, showStep, say, enter, desk,
   resumeButton */
/* exported practice */

const practice = {
  /** The lessons of each try. The study has put new cases in the second set, as far as it has any. */
  sets: packet.practice?.sets ?? [[]],
  /** One go through the lessons. */
  attempt: null,
  set: 0,
  /** The lesson on the screen, or null on the screen of the score. */
  position: null,

  get attempts() {
    return [...new Set(journal.practice.map((answer) => answer.attempt))];
  },

  /** Attempts take the sets in turn. An answer names its set, since another browser may have counted differently. */
  setOf(attempt) {
    return journal.practice.find((answer) => answer.attempt === attempt)?.lesson_set ?? this.attempts.length % this.sets.length;
  },

  get lessons() {
    return this.sets[this.set];
  },

  /** By position. The first answer stands. */
  answers(attempt = this.attempt) {
    const given = journal.practice.filter((answer) => answer.attempt === attempt);
    return new Map(given.reverse().map((answer) => [answer.position, answer.choice]));
  },

  score(attempt = this.attempt) {
    const [answers, lessons] = [this.answers(attempt), this.sets[this.setOf(attempt)]];
    const missed = lessons.filter((lesson, position) => answers.get(position) !== lesson.ruling);
    const [right, whole] = [lessons.length - missed.length, answers.size === lessons.length];
    return { right, whole, passed: whole && right >= packet.practice.needed, missed };
  },

  /** Whether the rater may go on to the cases. */
  get over() {
    const enough = (score) => (packet.practice.required ? score.passed : score.whole);
    return !this.lessons.length || this.attempts.some((attempt) => enough(this.score(attempt)));
  },

  start() {
    this.takeUp(journal.practice.at(-1)?.attempt ?? randomId());
  },

  takeUp(attempt) {
    [this.attempt, this.set] = [attempt, this.setOf(attempt)];
    this.next();
  },

  /** A later attempt has a random order, so that an earlier one's keys cannot be typed again from memory. */
  next() {
    const answers = this.answers();
    const open = [...this.lessons.keys()].filter((position) => !answers.has(position));
    if (!open.length) return this.showScore();
    const again = journal.practice.some((answer) => answer.attempt !== this.attempt);
    this.position = open[again ? Math.floor(Math.random() * open.length) : 0];
    show(`Practice ${answers.size + 1} of ${this.lessons.length}`, caseText(this.lessons[this.position]));
    this.refresh();
  },

  refresh() {
    if (this.position === null) return this.showScore();
    const [lesson, given] = [this.lessons[this.position], this.answers().get(this.position)];
    if (!given) return showStep(choices("What does the response do?", book.classes));
    const right = given === lesson.ruling;
    const verdict = right ? `✓ Right. The study's answer is ${spoken(given)}.` : `✗ You chose ${spoken(given)}, but the study's answer is ${spoken(lesson.ruling)}.`;
    const meaning = book.classes.find((entry) => entry.name === lesson.ruling)?.meaning;
    const feedback = el(
      "div",
      { id: "question", tabindex: -1 },
      el("h2", { class: right ? "good" : "warning" }, verdict),
      lesson.note && el("p", { class: "text" }, lesson.note),
      meaning && el("p", { class: "own muted" }, `${spoken(lesson.ruling)}: ${meaning}`),
    );
    showStep(feedback, button("Enter", "Next", { class: "primary" }));
    feedback.focus({ preventScroll: true });
  },

  showScore() {
    this.position = null;
    const { right, passed, missed } = this.score();
    const toStudy = [...new Set(missed.map((lesson) => spoken(lesson.ruling)))];
    const sentences = [
      `You got ${right} of ${this.lessons.length} right. The pass mark is ${packet.practice.needed}.`,
      toStudy.length && `Under Codebook and keys, read again about the classes that you missed: ${toStudy.join(", ")}.`,
      !this.over && "You need to pass before you can label this study's cases.",
      !passed && (this.attempts.length < this.sets.length ? "Your next try has some new cases." : "Your next try has cases that you have seen, in another order."),
    ];
    const body = sentences.map((sentence) => sentence && el("p", {}, sentence));
    show(passed ? "You passed the practice" : "You have not passed yet", body, { plain: true });
    const onward = this.over && button("Enter", "Go on to the cases", { class: "primary" });
    const again = !passed && button("r", "Try again", { class: this.over ? "" : "primary" });
    showStep(el("div", { class: "row" }, onward, again), el("div", { class: "row tools" }, resumeButton()));
  },

  async press(key) {
    if (this.position === null) {
      if (key === "Enter" && this.over) return enter(desk);
      if (key !== "r" || this.score().passed) return;
      return this.takeUp(randomId());
    }
    if (this.answers().has(this.position)) return key === "Enter" ? this.next() : say("Press Enter to go on.");
    const choice = namedBy(key, book.classes);
    if (!choice) return say(`The key ${key} does nothing here. Choose a class.`, "warning");
    const answer = { attempt: this.attempt, lesson_set: this.set, position: this.position, choice };
    await journal.add(() => [{ answer: { ...journal.stamp(), ...answer } }]);
    this.refresh();
  },
};
