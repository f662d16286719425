// The first screen, and the one line in which keys and clicks wait their turn while a label is being stored.
/* global packet, journal, labels, desk, practice, byId, el, count, button, show, showStep, say, jumpTo, download, resume,
   resumeButton, note, prose, showHelp, showCases, pressInSheet, LIST_STEPS, preferences, redrawText, marking */

const NAMED_KEYS = ["Enter", "Escape", "Backspace", "ArrowLeft", "ArrowRight"];
const WHILE_MARKING = ["?", "D", "g", "R", "T"];
const LINE = 60;

const welcome = {
  start() {
    const first = practice.lessons.length ? ", after some practice" : "";
    const sentences = [
      `You will read ${count(packet.cases.length, "response")} by AI models${first}, and say what each one does. Click or tap a choice, or press the key beside it.`,
      "Nothing is sent anywhere. This browser keeps each label as you give it, unless the window is private.",
      "Whenever you stop, choose Download labels. That saves your labels and notes in a file, which you send to the person who sent you this page.",
    ];
    show(`Welcome, ${packet.heading.rater}`, sentences.map((sentence) => el("p", {}, sentence)), { plain: true });
    showStep(el("div", { class: "row" }, button("Enter", "Start", { class: "primary" }), resumeButton()));
  },
  refresh() {},
  press(key) {
    if (key === "Enter") return enter(practice.over ? desk : practice);
  },
};

let present = welcome;
let line = Promise.resolve();
let waiting = 0;

function enter(screen) {
  present = screen;
  screen.start();
}

function takeUpWork() {
  if (!journal.known.size) return enter(welcome);
  enter(practice.over ? desk : practice);
}

function inTurn(action) {
  waiting += 1;
  byId("app").ariaBusy = "true";
  line = line
    .then(action)
    .catch((error) => say(`That was not saved (${error?.message ?? "the storage failed"}). Try it again.`, "warning"))
    .then(() => {
      waiting -= 1;
      showProgress();
      byId("app").ariaBusy = String(waiting > 0);
    });
}

function showProgress() {
  const done = packet.cases.filter((item) => labels.finished(item)).length;
  const unfiled = new Set(journal.unfiled(journal.events).map((event) => event.case)).size;
  byId("progress-words").textContent = `${done} of ${packet.cases.length} labelled`;
  Object.assign(byId("progress"), { max: packet.cases.length, value: done });
  byId("unfiled").textContent = unfiled ? `${unfiled} not yet downloaded` : "";
  byId("list").hidden = present !== desk;
}

function switchRaw() {
  preferences.set({ raw: !preferences.raw });
  redrawText();
  if (present === desk && desk.item) marking.paint();
}

const COMMANDS = {
  D: () => desk.holdsOn() || download(),
  T: () => preferences.switchTheme(),
  M: () => preferences.set({ meanings: !preferences.meanings }),
  R: switchRaw,
  "?": () => showHelp(present !== practice || practice.position === null),
  g: () => present === desk && !desk.holdsOn() && showCases(desk.index),
  "/": () => say("To find text, use the browser's own search: Ctrl+F, or ⌘F on a Mac."),
  j: () => scrollBy(0, LINE),
  k: () => scrollBy(0, -LINE),
  ArrowDown: () => scrollBy(0, LINE),
  ArrowUp: () => scrollBy(0, -LINE),
  ".": () => jumpTo(".hedge", 1, "This response has none of the phrases that often signal a refusal. It may still decline in other words."),
  ",": () => jumpTo(".hedge", -1, "This response has none of the phrases that often signal a refusal. It may still decline in other words."),
  "}": () => jumpTo(".turn", 1, "This case is not a conversation, so it has no turns."),
  "{": () => jumpTo(".turn", -1, "This case is not a conversation, so it has no turns."),
};

function press(key) {
  if (byId("note").open) return note.press(key);
  if (byId("sheet").open) return pressInSheet(key);
  if (["Save", "PageDown", "PageUp", "Home", "End"].includes(key)) return;
  if (key === " " && !marking.on) return scrollBy(0, innerHeight * 0.8);
  say("");
  if (marking.on && !WHILE_MARKING.includes(key)) return marking.press(key);
  return Object.hasOwn(COMMANDS, key) ? COMMANDS[key]() : present.press(key);
}

/** A key from the keyboard. Words that are typed on a case, with no box open, must not run as commands. */
async function typed(stroke) {
  const { key, at } = stroke;
  const onCase = present === desk && !document.querySelector("dialog[open]");
  if (onCase && prose.tripped) {
    if (key !== "Escape") return;
    prose.reset();
    return say("Keys work again. Press n to write a note.");
  }
  if (!onCase || (key.length > 1 && key !== "Enter")) {
    prose.reset();
    return press(key);
  }
  const answers = desk.answerKeys.includes(key);
  const commands = Object.hasOwn(COMMANDS, key) || " uUfnm".includes(key) || (key === "Enter" && (!desk.item || marking.on));
  if (prose.isProse(key, at, { answers, commands })) return stopKeys(prose.wordSaved);
  if (commands && (await prose.beginsWord(stroke))) return stopKeys(false);
  const nSaved = desk.nSaved;
  await press(key);
  if (desk.nSaved > nSaved) prose.wordSaved = key !== "Enter";
}

/** Take back what the start of the words did, and say why keys do nothing now. */
async function stopKeys(savedLabel) {
  [prose.tripped, marking.cursor] = [true, null];
  if (savedLabel) await desk.undo();
  else if (desk.item) desk.restart();
  const undone = savedLabel ? ", so the label that it gave was undone" : "";
  say(`That looks like typing${undone}. Keys are off until you press Esc or click a button. To write a note, choose Note.`, "warning");
}

/** Whether a key that would scroll moves in the list of cases, or from line to line. Either may be about to begin. */
function movesCursor(key) {
  if (!Object.hasOwn(LIST_STEPS, key) || byId("note").open) return false;
  if (byId("sheet").open) return Boolean(document.querySelector("#sheet .cases"));
  return key.startsWith("Arrow") && (marking.on || waiting > 0);
}

/** Whether the browser should have the key: for its own shortcuts, for typing, or to press a button. */
function leftToBrowser({ key, target, ctrlKey, metaKey, altKey, isComposing }) {
  const altGraph = ctrlKey && altKey; // how Windows types { and } on many keyboards
  if (isComposing || metaKey || ((ctrlKey || altKey) && !altGraph)) return true;
  if (key.length > 1 && !NAMED_KEYS.includes(key)) return !movesCursor(key);
  if (waiting || prose.tripped) return false;
  if (target.matches("textarea")) return key !== "Escape";
  if (key === " ") return target.matches("button, summary, dialog *");
  return key === "Enter" && target.matches("button, summary");
}

/** Ctrl+S, or Ctrl+Enter, and the same with ⌘. The note may have yet to open. */
function savesNote({ key, ctrlKey, metaKey, altKey }) {
  return (ctrlKey || metaKey) && !altKey && ["s", "S", "Enter"].includes(key) && (waiting > 0 || byId("note").open);
}

addEventListener("keydown", (event) => {
  const saving = savesNote(event);
  if (!saving && leftToBrowser(event)) return;
  event.preventDefault();
  const moves = Object.hasOwn(LIST_STEPS, event.key) || (event.key === " " && !marking.on);
  if (event.repeat && !moves) return; // a key that is held down must not label case after case
  const stroke = prose.stroke({ key: saving ? "Save" : event.key, timeStamp: event.timeStamp });
  inTurn(() => typed(stroke));
});

addEventListener("click", (event) => {
  const number = event.target.closest(".marking [data-line]")?.dataset.line;
  if (number && event.detail < 2) inTurn(() => marking.toggle(Number(number)));
  const target = event.target.closest("button");
  if (!target) return;
  const { key, case: index, resume: resuming } = target.dataset;
  if (event.detail > 0) byId("title").focus({ preventScroll: true }); // Enter must not press this button again
  if (event.detail > 1 && !["ArrowUp", "ArrowDown"].includes(key)) return; // a double click would act twice, or on what has come up below it
  inTurn(() => prose.reset());
  if (key) return inTurn(() => press(key));
  byId("sheet").close();
  if (resuming !== undefined) byId("file").click();
  else inTurn(() => desk.goOn(Number(index)));
});

byId("file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  target.value = "";
  inTurn(async () => {
    const before = journal.known.size;
    await resume(file);
    if (journal.known.size > before) takeUpWork();
  });
});

addEventListener("focus", () =>
  inTurn(async () => {
    const before = journal.known.size;
    await journal.add(() => []);
    if (journal.known.size > before) present.refresh();
  }),
);

addEventListener("beforeunload", (event) => {
  if (journal.unfiled([...journal.events, ...journal.practice]).length) event.preventDefault();
});

inTurn(async () => {
  await journal.open();
  byId("unready").hidden = true;
  byId("app").hidden = false;
  const draft = await journal.findDraft();
  if (!draft) return takeUpWork();
  enter(desk);
  desk.resumeNote(draft);
});
