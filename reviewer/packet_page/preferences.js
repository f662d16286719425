// How the rater likes the page to look. The browser keeps that where it can. Labels are in journal.js.
/* exported preferences */

const preferences = {
  name: "biosec-review preferences",
  /** "light" or "dark", or "" to follow the system. */
  theme: "",
  /** Whether a choice shows its meaning. On a phone, they would leave little room for the response. */
  meanings: matchMedia("(min-width: 40rem) and (min-height: 30rem)").matches,
  /** Whether texts are shown as they were written. It lasts until the page is closed. */
  raw: false,

  /** Take up what was kept, add the changes, and show the result. */
  set(changes = {}) {
    Object.assign(this, changes);
    try {
      const kept = { ...JSON.parse(localStorage.getItem(this.name)), ...changes };
      delete kept.raw;
      localStorage.setItem(this.name, JSON.stringify(kept));
      Object.assign(this, { theme: kept.theme ?? this.theme, meanings: kept.meanings ?? this.meanings });
    } catch {
      // The browser stores nothing, so the changes last until the page is closed.
    }
    const root = document.documentElement;
    Object.assign(root.dataset, { theme: this.theme, meanings: this.meanings });
    for (const [key, pressed] of Object.entries({ R: this.raw, M: this.meanings })) {
      for (const button of root.querySelectorAll(`[data-key="${key}"]`)) button.setAttribute("aria-pressed", pressed);
    }
  },

  switchTheme() {
    const dark = this.theme ? this.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    this.set({ theme: dark ? "light" : "dark" });
  },
};

preferences.set();
