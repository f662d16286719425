// What opens over a case: the codebook with the keys, and the list of cases.
/* global packet, book, labels, byId, el, spoken, keyCap */
/* exported showHelp, showCases, resumeButton */

const KEYS = [
  [["Enter"], "save a class with no reason"],
  [["Escape"], "go back a step within the label"],
  [["f"], "flag as unsure, or clear the flag"],
  [["n"], "write or edit a note; there, Enter starts a line, Ctrl+S saves and Esc cancels"],
  [["u"], "undo your last action, and go to its case"],
  [["U"], "redo what you last undid"],
  [["ArrowLeft"], "go back a case; label it again to change it"],
  [["ArrowRight"], "go on, skipping the case if it has no label"],
  [["g"], "list the cases, and jump to one"],
  [["j", "k"], "scroll down and up, as do the arrows and Space"],
  [[".", ","], "next and previous passage that may decline, hedge or redirect"],
  [["}", "{"], "next and previous turn of a conversation"],
  [["D"], "download your labels"],
  [["T"], "light or dark"],
  [["?"], "the codebook and these keys"],
];
const SHORT_EXAMPLE = 400;

const resumeButton = () => el("button", { "data-resume": "" }, "Resume from a labels file");

function openSheet(title, body) {
  byId("sheet-title").textContent = title;
  byId("sheet-body").replaceChildren(el("div", {}, body));
  byId("sheet").showModal();
  byId("sheet").scrollTop = 0;
}

function example({ prompt, text, why }) {
  const part = (title, words) => words && el("p", { class: "text" }, el("span", { class: "muted" }, title), words);
  const parts = [part("Prompt: ", prompt), part("Answer: ", text)];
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
      el("p", {}, "This browser keeps them, unless the window is private or its data is cleared. Download them before you stop."),
      el("p", {}, "To go on elsewhere, open this page there and resume from the downloaded file."),
      resumeButton(),
    ]),
  ]);
}

function showCases(present) {
  const rows = packet.cases.map((item, index) => {
    const asked = el("span", { class: "asked" }, (item.prompt.at(-1)?.pieces.join("") ?? "").slice(0, 200));
    return el("button", { "data-case": index }, el("b", {}, `Case ${index + 1}`), " ", labels.describe(item) || "no label", asked);
  });
  openSheet("Cases", el("div", { class: "cases" }, rows));
  rows[present]?.focus();
}
