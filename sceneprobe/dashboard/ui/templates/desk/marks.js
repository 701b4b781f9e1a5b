// Lets the person correct the boxes (marks) on a photograph: add, rename or remove them, or leave a noun open, which
// means not saying whether all of it are marked. The desk's text field names the box that is being placed, or else
// renames the selected one.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEPS = 40; // an arrow key moves a new box by this fraction (1/40) of the visible picture
const KEYS = "Arrows, digits or a click select a box, and typing renames it. A drag adds one. Click a kind to say nothing of it.";
const PLACING_KEYS = "Type the new box's name and press Enter. Arrows move it, Shift with arrows resizes it, and Esc drops it.";

class MarkEditor {
  // `desk` owns the text field, saves the edits, and records each correction for Undo. `draft` has earlier edits, if
  // any.
  constructor(desk, card, draft) {
    const fresh = { marks: card.marks.map((mark) => ({ ...mark })), open: [], selected: -1, placing: null };
    Object.assign(this, { desk, card }, structuredClone(draft) ?? fresh);
    this.picture = new Picture(desk.part(".picture"), card, {
      press: () => this.takeName(),
      click: (x, y) => this.select(this.smallestAt(x, y)),
      dragged: (box) => (Object.assign(this, { placing: box, selected: -1 }), this.draw()),
      drawn: () => (desk.field.focus(), desk.saveDraft()),
    });
    this.draw();
  }

  get draft() {
    const { marks, open, selected, placing } = this;
    return structuredClone({ marks, open, selected, placing });
  }

  get isCorrected() {
    const said = (marks) => JSON.stringify(marks.filter((mark) => !mark.removed).map(({ name, box }) => [name, box]));
    return this.open.length > 0 || said(this.marks) !== said(this.card.marks);
  }

  get hasUnknownName() {
    return this.marks.some((mark) => !mark.removed && !this.card.kinds.includes(mark.name));
  }

  get reply() {
    return { marks: this.marks.filter((mark) => !mark.removed), open_kinds: this.open };
  }

  // Applies `change` as a step that can be undone. `words` describe it to the person.
  correct(words, change) {
    this.desk.addCorrection(words, { ...this.draft, placing: null });
    change();
    this.changed();
  }

  changed() {
    this.draw();
    this.desk.saveDraft();
  }

  // Gives the typed name to the new box or to the selected one. Returns false if there is no name or no such box.
  takeName() {
    const name = this.desk.field.value.trim().toLowerCase(), mark = this.marks[this.selected];
    if (!name || !(this.placing || mark)) return false;
    this.desk.clearField();
    if (this.placing) {
      const box = this.placing.map((value, at) => Math.max(Number(at > 1), Math.floor(value)));
      this.correct(`Added a box "${name}".`, () => (this.marks.push({ name, box, key: null }), (this.placing = null)));
    } else if (name !== mark.name || mark.removed) {
      this.correct(`Renamed box ${this.selected + 1} from "${mark.name}" to "${name}".`, () => Object.assign(mark, { name, removed: false, sure: false }));
    }
    return true;
  }

  // Renames the boxes called `word` to `name`, after the person has answered the question whether they meant that word.
  settleName(word, name) {
    for (const mark of this.marks) if (mark.name === word) Object.assign(mark, { name, sure: true });
    this.changed();
  }

  select(place) {
    if (this.placing) return;
    this.selected = place;
    if (this.marks[place]?.box) this.picture.bringIntoView(this.marks[place].box);
    this.changed();
  }

  smallestAt(x, y) {
    const under = this.marks.filter(({ box: b }) => b && x >= b[0] && x <= b[0] + b[2] && y >= b[1] && y <= b[1] + b[3]);
    return this.marks.indexOf(under.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3])[0]);
  }

  startPlacing() {
    const [x, y, width, height] = this.picture.window;
    Object.assign(this, { placing: [x + 0.4 * width, y + 0.4 * height, 0.2 * width, 0.2 * height], selected: -1 });
    this.changed();
  }

  // Drops the box that has no name yet, or else the selection. Returns whether there was either.
  cancel() {
    const wasActive = Boolean(this.placing) || this.selected >= 0;
    Object.assign(this, { placing: null, selected: -1 });
    this.changed();
    return wasActive;
  }

  toggleOpen(kind) {
    const isOpen = this.open.includes(kind);
    const toggle = () => (this.open = isOpen ? this.open.filter((each) => each !== kind) : [...this.open, kind]);
    this.correct(isOpen ? `"${kind}" counts as completely marked.` : `Nothing is said of "${kind}".`, toggle);
  }

  commands() {
    const mark = this.marks[this.selected], number = this.selected + 1;
    const remove = () => this.correct(`${mark.removed ? "Restored" : "Removed"} box ${number}, "${mark.name}".`, () => (mark.removed = !mark.removed));
    return [
      { key: "+", label: "Add a box", act: () => (this.takeName(), this.startPlacing()) },
      { key: "F2", label: "Rename", act: () => this.desk.editField(mark.name), disabled: !mark },
      { key: "Delete", label: mark?.removed ? "Restore" : "Remove", act: () => (this.desk.clearField(), remove()), disabled: !mark },
      { key: "?", label: "Leave its kind open", act: () => (this.takeName(), this.toggleOpen(mark.name)), disabled: !mark },
    ];
  }

  // The function that a key press calls in the editor, or undefined.
  actFor({ key, shiftKey }) {
    const count = this.marks.length, [across, down] = ARROWS[key] ?? [];
    if (key in ARROWS && this.placing) return () => this.nudge([across, down], shiftKey);
    if (key in ARROWS && count) return () => this.select((Math.max(this.selected, across + down > 0 ? -1 : 0) + across + down + count) % count);
    if (/^[1-9]$/.test(key) && key <= count && !this.placing) return () => this.select(key - 1);
    return this.commands().find((each) => each.key === (key === "Backspace" ? "Delete" : key) && !each.disabled)?.act;
  }

  nudge(direction, resizes) {
    for (const axis of [0, 1]) {
      const side = this.card.size[axis], step = side / STEPS / this.picture.zoom, at = axis + 2 * resizes;
      const most = side - this.placing[axis + 2 * !resizes];
      this.placing[at] = Math.min(most, Math.max(resizes ? step : 0, this.placing[at] + step * direction[axis]));
    }
    this.changed();
  }

  draw() {
    const names = [...new Set([...this.card.marks, ...this.marks].map((mark) => mark.name))];
    const marks = this.marks.map((mark, place) => ({
      ...mark,
      label: `${place + 1} ${mark.name}`,
      classes: `${place === this.selected ? "selected" : ""} ${mark.removed ? "removed" : ""}`,
      color: names.indexOf(mark.name),
    }));
    const placed = this.placing ? [{ box: this.placing, label: "new", classes: "selected", color: names.length }] : [];
    this.picture.show([...marks, ...placed]);
    this.desk.part(".editor").replaceChildren(...this.lists(marks));
    const selected = marks[this.selected];
    this.desk.field.placeholder = selected ? `Another name for ${selected.label}` : this.card.typing;
  }

  lists(marks) {
    const present = new Set(marks.filter((mark) => !mark.removed).map((mark) => mark.name));
    const chip = (text, classes, act) => make("button", { class: classes, onclick: () => (this.takeName(), act()) }, text);
    const kindChips = (kinds) => kinds.map((kind) => chip(kind, this.open.includes(kind) ? "open" : "", () => this.toggleOpen(kind)));
    const row = (title, name, chips) => (chips.length ? [make("p", {}, title), make("div", { class: `chips ${name}` }, ...chips)] : []);
    return [
      make("div", { class: "chips" }, ...this.commands().map(keyedButton)),
      ...row("Marked:", "marks", marks.map((mark, place) => chip(mark.label, mark.classes, () => this.select(place)))),
      ...row("No others of these:", "complete", kindChips([...present])),
      ...row("None of these:", "absent", kindChips(this.card.kinds.filter((kind) => !present.has(kind)))),
      make("p", { class: "keys" }, this.placing ? PLACING_KEYS : KEYS),
    ];
  }
}
