// The packet's data, and the pieces that screens are made of. A string only ever becomes a text node.
/* global preferences, fitTables */
/* exported packet, book, byId, el, spoken, count, keyCap, button, choices, show, showStep, say, jumpTo */

const byId = (id) => document.getElementById(id);
const packet = JSON.parse(byId("packet").textContent);
const book = packet.codebook;

const spoken = (name) => name.replaceAll("_", " ");
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** Children may be in lists, and those that are false, null or "" are left out. */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function keyCap(key, attributes = {}) {
  const caps = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", " ": "Space" };
  return el("kbd", attributes, caps[key] ?? key);
}

/** A click on a button presses its key, so the mouse and the keyboard cannot come to differ. */
function button(key, words, attributes = {}) {
  const cap = keyCap(key, { "aria-hidden": "true" });
  return el("button", { "data-key": key, "aria-keyshortcuts": key.trim() || "Space", ...attributes }, cap, words);
}

/** A question, with a button for each of the codebook's entries. `others` are the step's further buttons. */
function choices(question, entries, others = []) {
  const buttons = entries.map(({ key, name, meaning }) =>
    button(key, [el("b", {}, spoken(name)), " ", el("span", { class: "meaning" }, meaning)], { title: meaning }),
  );
  return el(
    "div",
    { role: "group", "aria-labelledby": "question" },
    el("h2", { id: "question", tabindex: -1 }, question),
    el("div", { class: "row tools" }, others, button("M", "Meanings", { "aria-pressed": preferences.meanings })),
    el("div", { class: entries.length > 8 ? "choices many" : "choices" }, buttons),
  );
}

/** Put a new screen up. One that is `plain` has no case, and a single column. */
function show(title, body, { plain = false } = {}) {
  document.querySelector("main").classList.toggle("plain", plain);
  byId("reading").replaceChildren(el("h1", { id: "title", tabindex: -1 }, title), el("div", {}, body));
  byId("raw").hidden = plain;
  fitTables();
  byId("title").focus({ preventScroll: true }); // a screen reader starts again from here
  scrollTo(0, 0);
}

function showStep(...parts) {
  const step = byId("step");
  const hadFocus = step.contains(document.activeElement);
  step.replaceChildren(...parts.flat().filter(Boolean));
  byId("panel").scrollTop = 0;
  if (hadFocus) (byId("question") ?? byId("title")).focus({ preventScroll: true });
}

function say(words, tone = "") {
  byId("message").className = tone;
  byId("message").textContent = words;
}

/** Light up the next or the previous element of a kind in the case, with any others of its group. */
function jumpTo(selector, step, absent) {
  const groups = new Map();
  for (const element of byId("reading").querySelectorAll(selector)) {
    const group = element.dataset.group ?? element;
    groups.set(group, [...(groups.get(group) ?? []), element]);
  }
  const all = [...groups.values()];
  if (!all.length) return say(absent);
  const last = all.findIndex(([first]) => first.matches(".found"));
  const next = all.at(((last < 0 ? Math.min(-step, 0) : last) + step) % all.length);
  for (const element of document.querySelectorAll(".found")) element.classList.remove("found");
  for (const element of next) element.classList.add("found");
  next[0].scrollIntoView();
}
