// Marking the lines of a response that show the answers to its questions. As in the app, a mark is a line's start and
// end in the response, in code points, and each change is saved at once.
/* global labels, desk, byId, el, count, button, showStep, say */
/* exported marking */

const marking = {
  /** The number of the line that Space would mark, or null while lines are not being marked. */
  cursor: null,

  get on() {
    return this.cursor !== null;
  },

  /** The elements of the lines that have text. */
  get lines() {
    const { lines } = desk.item.response;
    return [...byId("response").querySelectorAll("[data-line]")].filter((line) => lines[line.dataset.line].trim());
  },

  /** Whether the case's class is one that questions follow. */
  allowed(item) {
    return Object.hasOwn(item.asks, labels.of(item).choice) && Boolean(item.response?.lines.some((line) => line.trim()));
  },

  /** The cursor starts on the first line that is in view. */
  begin() {
    if (desk.holdsOn()) return;
    const lines = this.allowed(desk.item) ? this.lines : [];
    if (!lines.length) return say("You can mark lines once you have saved a class that further questions follow.");
    const edge = Math.max(document.querySelector("header").getBoundingClientRect().bottom, 0);
    this.moveTo(lines.find((line) => line.getBoundingClientRect().top >= edge) ?? lines.at(-1));
  },

  stop() {
    this.cursor = null;
    desk.ask(desk.draft);
  },

  moveTo(line) {
    this.cursor = Number(line.dataset.line);
    desk.ask(desk.draft);
    line.scrollIntoView({ block: "nearest" });
  },

  showStep() {
    const { length } = labels.of(desk.item).marks;
    showStep(
      el("h2", { id: "question", tabindex: -1 }, "Mark the lines that show your answers"),
      el("p", { class: "own" }, `Tap or click a line to mark it, and again to clear it. You have marked ${count(length, "line")}.`),
      el(
        "div",
        { class: "row tools" },
        button("Enter", "Done", { class: "primary" }),
        button("ArrowUp", "Line above"),
        button("ArrowDown", "Line below"),
        button(" ", "Mark or clear"),
      ),
    );
  },

  /** Show the marks and the cursor in the response. */
  paint() {
    const { marks } = labels.of(desk.item);
    byId("response").classList.toggle("marking", this.on);
    for (const line of byId("response").querySelectorAll(marks.length || this.on ? "[data-line]" : ".marked, .cursor")) {
      const number = Number(line.dataset.line);
      line.classList.toggle("marked", marks.some(overlapsLine(desk.item, number)));
      line.classList.toggle("cursor", number === this.cursor);
    }
  },

  async toggle(number = this.cursor) {
    const { item } = desk;
    if (!this.on || !item.response.lines[number].trim()) return;
    this.cursor = number;
    await labels.save(item, "mark", ({ marks }) => {
      const others = marks.filter((mark) => !overlapsLine(item, number)(mark));
      const added = [...others, sourceOf(item, number)].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
      return { marks: others.length < marks.length ? others : added };
    });
    desk.ask(desk.draft);
  },

  press(key) {
    if (["Enter", "Escape", "m"].includes(key)) return this.stop();
    if (key === " ") return this.toggle();
    const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[key];
    if (!step) return say("You are marking lines. Choose Done first, or press Enter.", "warning");
    const beyond = this.lines.filter((line) => (line.dataset.line - this.cursor) * step > 0);
    if (beyond.length) this.moveTo(beyond.at(step > 0 ? 0 : -1));
  },
};

const sourceOf = ({ line_starts: starts }, number) => [starts[number], starts[number + 1] - 1];

function overlapsLine(item, number) {
  const [start, end] = sourceOf(item, number);
  return ([from, to]) => from < end && to > start;
}
