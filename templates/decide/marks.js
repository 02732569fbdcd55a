// The decisions that the user has marked, until they are saved as the file that analyze/_decisions/file.py reads.
// Firefox gives each file on disk a storage of its own, so marks also travel in the address from page to page.
const DECISIONS_VERSION = 1;
const DECISIONS_FILE = "decisions.json";

class Marks {
  // `folder` is the batch's. `holds` says whether an entry is about a run as it is now.
  constructor(folder, holds, changed = () => {}) {
    this.key = `refbank-marks ${new URL(folder, location.href).pathname}`;
    Object.assign(this, { holds, changed });
    this.entries = new Map(); // by run: its stamp, its decisions, when they changed, and whether they are saved
    this.absorb(new URLSearchParams(location.hash.slice(1)).get("marks"));
    this.sync();
  }

  // The later of two entries for a run wins.
  absorb(text) {
    optional(() => {
      for (const entry of JSON.parse(text)) {
        const isLater = entry.at > (this.entries.get(entry.run)?.at ?? 0);
        if (isLater && Array.isArray(entry.decisions)) this.entries.set(entry.run, entry);
      }
    });
  }

  sync() {
    this.absorb(optional(() => localStorage.getItem(this.key)));
    const text = JSON.stringify([...this.entries.values()]);
    if (this.entries.size) optional(() => localStorage.getItem(this.key) === text || localStorage.setItem(this.key, text));
  }

  get current() {
    return [...this.entries.values()].filter(this.holds).sort((a, b) => (a.run < b.run ? -1 : 1));
  }

  get decisions() {
    return this.current.flatMap(({ decisions }) => decisions);
  }

  get unsaved() {
    return this.current.some(({ decisions, saved }) => decisions.length && !saved);
  }

  of({ run, stamp }) {
    const entry = this.entries.get(run);
    return entry?.stamp === stamp ? entry.decisions : [];
  }

  // `changes` are pairs of a run and all its decisions.
  set(changes, saved = false) {
    for (const [{ run, stamp }, decisions] of changes) {
      const at = Math.max(Date.now(), (this.entries.get(run)?.at ?? 0) + 1);
      this.entries.set(run, { run, stamp, at, saved, decisions });
    }
    this.sync();
    this.changed();
  }

  carriedTo(address) {
    if (!this.current.length) return address;
    const marks = new URLSearchParams({ marks: JSON.stringify(this.current) });
    return `${address}${address.includes("#") ? "&" : "#"}${marks}`;
  }

  save() {
    download(DECISIONS_FILE, { format_version: DECISIONS_VERSION, decisions: this.decisions });
    this.set(this.current.map((entry) => [entry, entry.decisions]), true);
  }
}
