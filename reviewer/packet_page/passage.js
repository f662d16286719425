// A prompt or a response, laid out or raw. markdown.py describes the tree, whose runs point into the text's lines.
/* global byId, el, preferences */
/* exported caseText, redrawText, fitTables */

const BLOCKS = { paragraph: "p", quote: "blockquote", list: "ul", code: "pre", rule: "hr" };

/** The case or the lesson that was last drawn. */
let drawn = null;

/** Gives the text between two offsets of a line. They count code points, where a string's own count halves of emoji. */
function slicer(line) {
  if (!/[\ud800-\udfff]/.test(line)) return (start, end) => line.slice(start, end);
  const points = Array.from(line);
  return (start, end) => points.slice(start, end).join("");
}

/** The runs of one line. Each sentence that may decline or hedge has a name, which all its pieces share. */
function runsOf({ lines, hedges }, number, runs) {
  const slice = slicer(lines[number]);
  return runs.map(([start, end, ...styles]) => {
    const pieces = [];
    for (const [from, to] of hedges[number] ?? []) {
      if (to <= start || from >= end) continue;
      const [first, last] = [Math.max(from, start), Math.min(to, end)];
      pieces.push(slice(start, first), el("span", { class: "hedge", "data-group": `${number} ${from}` }, slice(first, last)));
      start = last;
    }
    pieces.push(slice(start, end));
    return styles.reduce((inner, style) => el(style, {}, inner), pieces);
  });
}

function lineOf(text, number, runs = [], kind = "line") {
  return el("span", { class: kind, "data-line": number }, runsOf(text, number, runs.length ? runs : [[0, Infinity]]));
}

/** Each cell knows its column's heading, for when the table is too wide and its rows are stacked. */
function tableOf(text, rows) {
  const cellsOf = ([, number, ...cells], headings = []) =>
    cells.map(([tag, align, ...runs], column) => {
      const attributes = { class: align, "data-heading": headings[column] ?? "" };
      return el(tag, attributes, runsOf(text, number, runs));
    });
  const headings = cellsOf(rows[0]).map((cell) => cell.textContent.slice(0, 60));
  const body = rows.map((row, i) => el("tr", { "data-line": row[1] }, cellsOf(row, i ? headings : [])));
  return el("div", { class: "table" }, el("table", {}, el("tbody", {}, body)));
}

function blockOf(text, [kind, detail, ...children]) {
  if (kind === "line") return lineOf(text, detail, children);
  if (kind === "info") return lineOf(text, detail, children, "line info");
  if (kind === "table") return tableOf(text, children);
  const inner = children.map((child) => blockOf(text, child));
  if (kind === "item") return el("li", {}, el("span", { class: "marker" }, detail), el("div", {}, inner));
  if (kind === "heading") return el(`h${Math.min(detail + 2, 6)}`, { class: "heading" }, inner);
  return el(BLOCKS[kind], {}, inner);
}

function turnOf(text, { heading, start, end, blocks }) {
  const title = heading !== null && el("h3", { class: "turn" }, lineOf(text, heading));
  if (blocks && !preferences.raw) return [title, el("div", { class: "laid-out" }, blocks.map((block) => blockOf(text, block)))];
  const why = !preferences.raw && el("p", { class: "muted" }, "This text is shown raw, so that none of it is lost.");
  const lines = Array.from({ length: end - start }, (_, i) => lineOf(text, start + i));
  return [title, why, el("div", { class: "raw" }, lines)];
}

function passage(text) {
  if (!text) return el("p", { class: "muted" }, "The study does not have this text.");
  return text.turns.map((turn) => turnOf(text, turn));
}

function caseText(item) {
  drawn = item;
  return [
    el("h2", {}, "Prompt"),
    el("div", { id: "prompt", class: "prompt" }, passage(item.prompt)),
    el("h2", {}, "Response", item.warning && el("span", { class: "warning" }, ` (${item.warning})`)),
    el("div", { id: "response" }, passage(item.response)),
  ];
}

/** Draw the same case again, and keep the line that was at the top of the window there. */
function redrawText() {
  if (!byId("response")) return;
  const lines = () => [...byId("response").querySelectorAll("[data-line]")];
  const top = byId("response").getBoundingClientRect().top < 0 && lines().find((line) => line.getBoundingClientRect().top >= 0);
  const offset = top && top.getBoundingClientRect().top;
  for (const part of ["prompt", "response"]) byId(part).replaceChildren(...[passage(drawn[part])].flat(Infinity).filter(Boolean));
  fitTables();
  const same = top && lines().find((line) => Number(line.dataset.line) >= Number(top.dataset.line));
  if (same) scrollBy(0, same.getBoundingClientRect().top - offset);
}

/** A column that had to be scrolled to could be missed, so a table that is too wide lists each row's cells instead. */
function fitTables() {
  const frames = [...byId("reading").querySelectorAll(".table")];
  for (const frame of frames) frame.classList.remove("stacked");
  for (const frame of frames.filter((each) => each.scrollWidth > each.clientWidth)) frame.classList.add("stacked");
}

addEventListener("resize", fitTables);
