// The packet's data, and the pieces that screens are made of. A string only ever becomes a text node.
/* exported packet, book, byId, el, spoken, count, keyCap, button, choices, caseText, show, showStep, say, jumpTo */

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
  const caps = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
  return el("kbd", attributes, caps[key] ?? key);
}

/** A click on a button presses its key, so the mouse and the keyboard cannot come to differ. */
function button(key, words, attributes = {}) {
  const cap = keyCap(key, { "aria-hidden": "true" });
  return el("button", { "data-key": key, "aria-keyshortcuts": key, ...attributes }, cap, words);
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
    others.length > 0 && el("div", { class: "row tools" }, others),
    el("div", { class: entries.length > 8 ? "choices many" : "choices" }, buttons),
  );
}

/** Markdown's headings and bold are made heavy, but keep their signs: a rater sees all that the model wrote. */
function emphasised(text) {
  const parts = text.split(/(^#{1,6} .*|\*\*[^*\n]{1,200}\*\*)/m);
  return parts.map((part, i) => (i % 2 ? el("b", {}, part) : part));
}

/** Every second piece of a turn is a sentence that may decline or hedge. */
function passage(turns) {
  if (!turns.length) return el("p", { class: "muted" }, "The study does not have this text.");
  return turns.map(({ heading, pieces }) => [
    heading && el("h3", { class: "turn" }, heading),
    el(
      "div",
      { class: "text" },
      pieces.map((piece, i) => (i % 2 ? el("span", { class: "hedge" }, emphasised(piece)) : emphasised(piece))),
    ),
  ]);
}

function caseText({ prompt, response, warning }) {
  return [
    el("h2", {}, "Prompt"),
    el("div", { id: "prompt", class: "prompt" }, passage(prompt)),
    el("h2", {}, "Response", warning && el("span", { class: "warning" }, ` ${warning}`)),
    el("div", { id: "response" }, passage(response)),
  ];
}

/** Put a new screen up. One that is `plain` has no case, and a single column. */
function show(title, body, { plain = false } = {}) {
  document.querySelector("main").classList.toggle("plain", plain);
  byId("reading").replaceChildren(el("h1", { id: "title", tabindex: -1 }, title), el("div", {}, body));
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

/** Light up the next or the previous element of a kind in the case. */
function jumpTo(selector, step, absent) {
  const all = [...byId("reading").querySelectorAll(selector)];
  if (!all.length) return say(absent);
  const last = document.querySelector(".found");
  const from = all.includes(last) ? all.indexOf(last) : Math.min(-step, 0);
  const next = all.at((from + step) % all.length);
  last?.classList.remove("found");
  next.classList.add("found");
  next.scrollIntoView();
}
