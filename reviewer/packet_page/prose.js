// Telling words from commands, for someone who types a note while no box is open. The app has the same in prose.py.
/* exported prose */

const BETWEEN_WORDS = [" ", ".", ","];

const prose = {
  /** Milliseconds within which a key belongs to the same word or sentence as the one before. */
  gap: 600,
  /** Words were typed, so keys do nothing until Esc or a click. */
  tripped: false,
  last: null,
  /** Whether the word that is being typed began by saving a label, as "1st" would. */
  wordSaved: false,

  reset() {
    Object.assign(this, { tripped: false, last: null, wordSaved: false });
  },

  /**
   * Whether a key goes on from one that meant nothing, or is a letter of the next word.
   * `answers` and `commands` say what the key would do here.
   */
  isProse(key, at, { answers, commands }) {
    const [last, stray, digit] = [this.last, !answers && !commands, /^\d$/.test(key)];
    this.last = { key, at, stray };
    const since = last ? at - last.at : Infinity;
    const newWord = BETWEEN_WORDS.includes(last?.key);
    if (since >= this.gap || digit || (newWord && !last.stray)) this.wordSaved = false;
    if (digit && answers) return false; // a slip of the finger, and then a class
    if (last?.stray) return since < (stray ? 4 * this.gap : this.gap);
    return since < this.gap && newWord && answers;
  },

  /** Whether a command is the first letter of a word. It waits a moment for the next key, unless it can do no harm. */
  async beginsWord(stroke) {
    if (!/^\p{L}$/u.test(stroke.key) || "njk".includes(stroke.key)) return false;
    const deadline = stroke.at + (this.gap * 2) / 3;
    const silence = new Promise((resolve) => setTimeout(resolve, deadline - performance.now()));
    const next = await Promise.race([stroke.next, silence]);
    if (!next || next.at >= deadline) return false;
    if (next.key.toLowerCase() === stroke.key.toLowerCase() || stroke.key + next.key === "fn") return false;
    return /^[\p{L} ']$/u.test(next.key);
  },

  /** A key as it was typed, with a promise of the next one. */
  stroke({ key, timeStamp }) {
    const stroke = { key, at: timeStamp };
    this.announce?.(stroke);
    stroke.next = new Promise((resolve) => (this.announce = resolve));
    return stroke;
  },
};
