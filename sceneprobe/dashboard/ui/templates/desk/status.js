// Draws the parts of the desk that don't depend on the card: the counts, the conflicts, and the warning that the server
// does not respond.

const MILLISECONDS_UNTIL_OFFLINE = 4000;

class Status {
  // `part(selector)` finds an element of the desk. `keep(loser)` asks the server to settle a conflict by undoing the
  // side `loser`.
  constructor(part, keep) {
    Object.assign(this, { part, keep });
  }

  draw({ count, gain, built, problem, conflicts = [] }, cards, requests) {
    const states = Object.values(cards), tally = (state) => states.filter((each) => each === state).length;
    const done = ["done", "skipped"].filter(tally).map((state) => `${tally(state)} ${state}`).join(", ");
    const offline = `The server does not respond. Your last ${requests.length === 1 ? "step is" : `${requests.length} steps are`} kept in this browser tab, and will be stored when it is back.`;
    this.isOffline = requests.some(({ sent }) => Date.now() - sent > MILLISECONDS_UNTIL_OFFLINE);
    const texts = { count, done, gain: tally("done") ? gain : "", built, problem, offline: this.isOffline ? offline : "" };
    for (const [name, text] of Object.entries(texts)) setText(this.part(`.${name}`), text ?? "");
    this.part(".count").title = count ?? "";
    this.part(".unskip").hidden = !tally("skipped");
    const ids = conflicts.flat().map((side) => side.id).join();
    if (ids === this.conflictsShown) return;
    this.conflictsShown = ids;
    this.part(".conflicts").replaceChildren(...conflicts.map(([first, second]) => this.conflict(first, second)));
  }

  conflict(first, second) {
    const button = (label, loser) => keyedButton({ label, act: (event) => isSeen(event) && this.keep(loser) });
    const buttons = make("div", {}, button("Keep the first", second), button("Keep the second", first)), isSeen = fadeIn(buttons);
    const side = ({ by, summary, picture }) => [make("p", {}, `${by}: ${summary}`), ...(picture ? [make("img", { src: picture, alt: summary })] : [])];
    // Two answers to one question have the same picture.
    const sides = [first.picture === second.picture ? { ...first, picture: null } : first, second];
    return make("div", { class: "conflict" }, make("p", {}, make("b", {}, "Conflict. The first stands until someone chooses.")), ...sides.flatMap(side), buttons);
  }
}
