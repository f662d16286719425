// The box for a case's note. What is in it is stored at every key, until it is saved or cancelled.
/* global journal, labels, byId, say */
/* exported note */

const note = {
  box: byId("note-text"),
  item: null,
  save: null,

  edit(item, save, text = labels.of(item).note ?? "") {
    Object.assign(this, { item, save });
    this.box.value = text;
    byId("note").showModal();
    this.box.setSelectionRange(text.length, text.length);
  },

  keep() {
    journal.keepDraft(this.item.id, this.box.value);
  },

  /** Besides Save and Esc, these are keys that were typed before the box had opened, or while it lacked the focus. */
  async press(key) {
    const { box } = this;
    if (key === "Save" || key === "Escape") return this.close(key === "Save");
    if (key === "Backspace") box.value = box.value.slice(0, -1);
    if (key === "Enter" || key.length === 1) box.value += key === "Enter" ? "\n" : key;
    box.focus();
    this.keep();
  },

  /** If the save fails, the box stays open with its text. */
  async close(saving) {
    if (saving) await this.save(this.box.value.toWellFormed().trim() || null);
    else say("The note is as it was.");
    byId("note").close();
    byId("title").focus({ preventScroll: true }); // or Space and Enter would press the button that opened the box
    await journal.keepDraft(this.item.id, null);
  },
};

note.box.addEventListener("input", () => note.keep());
