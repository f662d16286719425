// The labels file, which study/exchange/labels_file.py reads: saving it, and resuming from it.
/* global packet, journal, el, count, say */
/* exported download, resume */

/** JSON in ASCII, which no editor's or mail program's choice of encoding can change. */
function ascii(value) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[^ -~]/g, escape);
}

/** CRC-32 of the values, so that white space and line endings do not count. */
function checksum(body) {
  let crc = ~0;
  for (const byte of new TextEncoder().encode(ascii(body))) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

const idsIn = ({ events, practice }) => [...events, ...practice].map((entry) => entry.uuid);

let lastDownload = 0;

/** With the local date and time, since a browser would save a second file of one name under another. */
function newFileName() {
  lastDownload = Math.max(Date.now(), lastDownload + 1000);
  const local = new Date(lastDownload - new Date().getTimezoneOffset() * 60_000).toISOString();
  return `${packet.file_stem}-${local.slice(0, 10)}-${local.slice(11, 19).replaceAll(":", "")}.json`;
}

async function download() {
  await journal.add(() => []).catch(() => {}); // other tabs' labels, if the storage still works
  if (!journal.known.size) return say("There is nothing to download yet.", "warning");
  const body = { ...packet.heading, events: journal.events, practice: journal.practice };
  const url = URL.createObjectURL(new Blob([ascii({ ...body, checksum: checksum(body) }), "\n"]));
  const name = newFileName();
  el("a", { href: url, download: name }).click();
  const filed = idsIn(body).filter((uuid) => !journal.filed.has(uuid));
  await journal.add(() => [{ filed }]).catch(() => journal.take([{ filed }]));
  say(`Send ${name} from your downloads. It has all your labels and notes so far.`, "good");
}

/** Notepad may have saved it as UTF-16. */
async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return new TextDecoder(bytes[0] === 0xff ? "utf-16" : "utf-8").decode(bytes);
}

function readLabels(text) {
  let file;
  try {
    file = JSON.parse(text);
  } catch {
    throw new Error("it is not a labels file, or it is damaged");
  }
  if (file?.format !== packet.heading.format) throw new Error("it is not a labels file");
  const { checksum: stated, ...body } = file;
  if (stated !== checksum(body)) throw new Error("it is damaged, or has been edited");
  if (["study", "packet"].some((id) => body[id] !== packet.heading[id])) throw new Error("it was saved from another page");
  return body;
}

/** Add the file's records to those that are here. Nothing is replaced, so the order of files is of no account. */
async function resume(file) {
  let body;
  try {
    body = readLabels(await textOf(file));
  } catch (error) {
    return say(`Nothing was taken from ${file.name}: ${error.message}.`, "warning");
  }
  const isNew = (entry) => !journal.known.has(entry.uuid);
  const [events, answers] = [body.events.filter(isNew), body.practice.filter(isNew)];
  await journal.add(() => [
    ...events.map((event) => ({ event })),
    ...answers.map((answer) => ({ answer })),
    { filed: idsIn(body) },
  ]);
  const cases = new Set(events.map((event) => event.case)).size;
  const taken = cases ? `your work on ${count(cases, "case")}` : "your practice";
  say(cases || answers.length ? `Took ${taken} from ${file.name}.` : `${file.name} has nothing new.`, "good");
}
