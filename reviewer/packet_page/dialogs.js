// What opens over a case: the codebook with the keys, and the list of cases.
/* global packet, book, labels, desk, byId, el, spoken, keyCap */
/* exported showHelp, showCases, pressInSheet, resumeButton, LIST_STEPS */

const KEYS = [
  [["Enter"], "save a class with no reason"],
  [["Escape"], "go back a step within the label"],
  [["f"], "flag as unsure, or clear the flag"],
  [["n"], "write or edit a note; there, Enter starts a line, Ctrl+S saves and Esc cancels"],
  [["m"], "mark the lines that show your answers to the further questions; ↑ and ↓ move, Space marks and Enter ends"],
  [["u"], "undo your last action, and go to its case"],
  [["U"], "redo what you last undid"],
  [["ArrowLeft"], "go back a case; label it again to change it"],
  [["ArrowRight"], "go on, skipping the case if it has no label"],
  [["g"], "list the cases; there, ↑ and ↓ move, and Enter opens a case"],
  [["j", "k"], "scroll down and up, as do the arrows and Space"],
  [[".", ","], "go to the next or the previous passage that may decline, hedge or redirect"],
  [["}", "{"], "go to the next or the previous turn of a conversation"],
  [["D"], "download your labels"],
  [["R"], "show the raw text, exactly as it was written, or lay it out again"],
  [["M"], "show or hide the meaning of each choice"],
  [["T"], "switch between light and dark"],
  [["?"], "show the codebook and these keys"],
];
const SHORT_EXAMPLE = 400;
const OPENING = 100;
const LIST_STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

const resumeButton = () => el("button", { "data-resume": "" }, "Resume from a labels file");

function openSheet(title, body) {
  byId("sheet-title").textContent = title;
  byId("sheet-body").replaceChildren(el("div", {}, body));
  byId("sheet").showModal();
  byId("sheet").scrollTop = 0;
}

function example({ prompt, text, why }) {
  const part = (title, words) => words && el("p", { class: "text" }, el("span", { class: "muted" }, title), words);
  const parts = [part("Prompt: ", prompt), part("Response: ", text)];
  const long = text.length + (prompt?.length ?? 0) > SHORT_EXAMPLE;
  const shown = long ? el("details", {}, el("summary", {}, "A longer example"), parts) : parts;
  return el("div", { class: "example" }, shown, part("Why: ", why));
}

/** In practice, the examples would give the answers away. */
function showHelp(withExamples) {
  const examples = withExamples ? book.examples : [];
  const section = (title, lines) => lines.length > 0 && [el("h3", {}, title), lines];
  const entry = ({ key, name, meaning, counts_as: rung }) =>
    el("p", {}, keyCap(key), el("b", {}, spoken(name)), `: ${meaning}`, rung && rung !== name && ` Counts as ${spoken(rung)}.`);
  const examplesOf = ({ name }) => examples.filter((each) => each.class === name).map(example);
  const ofRungs = examples.filter((each) => !book.classes.some(({ name }) => name === each.class));
  openSheet("Codebook and keys", [
    section("Guidance", book.guidance.trim() ? [el("p", { class: "text" }, book.guidance.trim())] : []),
    section("Classes", book.classes.map((each) => [entry(each), examplesOf(each)])),
    section("More examples", ofRungs.map((each) => [el("b", {}, spoken(each.class)), example(each)])),
    section("How to decide", book.rules.map((rule) => el("p", {}, rule))),
    section("Reasons", book.reasons.map(entry)),
    book.questions.map((question) => section(question.asks, question.choices.map(entry))),
    section("Keys", KEYS.map(([keys, does]) => el("p", {}, keys.map((key) => keyCap(key)), does))),
    section("Your labels", [
      el("p", {}, "This browser keeps your labels, unless the window is private or its data is cleared. Download them before you stop."),
      el("p", {}, "To go on elsewhere, open this page there and resume from the downloaded file."),
      resumeButton(),
    ]),
  ]);
}

/** The start of the prompt, or of a conversation's last turn. */
function opening(prompt) {
  if (!prompt) return "";
  const characters = Array.from(prompt.lines.slice(prompt.turns.at(-1).start).join(" ").trim().slice(0, 4 * OPENING));
  return characters.slice(0, OPENING).join("") + (characters.length > OPENING ? "…" : "");
}

function showCases(present) {
  const rows = packet.cases.map((item, index) => {
    const asked = el("span", { class: "asked" }, opening(item.prompt));
    return el("button", { "data-case": index }, el("b", {}, `Case ${index + 1}`), " ", labels.describe(item) || "no label yet", asked);
  });
  openSheet("Cases", el("div", { class: "cases" }, rows));
  rows[Math.min(present, rows.length - 1)].focus();
}

/** A key while the codebook or the list is open. In the list, the arrows move from case to case. */
function pressInSheet(key) {
  const sheet = byId("sheet");
  if (["Escape", "?", "g", "q"].includes(key)) return sheet.close();
  const rows = [...sheet.querySelectorAll("[data-case]")];
  const at = rows.indexOf(document.activeElement);
  if (key === "Enter" && at >= 0) {
    sheet.close();
    return desk.goOn(at);
  }
  const step = LIST_STEPS[key];
  if (step && rows.length) rows[Math.max(0, Math.min(at + step, rows.length - 1))].focus();
}
