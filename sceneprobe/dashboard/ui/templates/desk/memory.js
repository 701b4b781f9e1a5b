// The desk's state in the browser tab's sessionStorage, which survives a reload, a visit to another page and a restart
// of the server.

const MOST_STEPS = 100; // how many steps can be undone in each queue

const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);

class TabMemory {
  constructor() {
    const stored = JSON.parse(sessionStorage.desk ?? "{}");
    // A duplicated tab gets a copy of the storage, in which `isOpen` is still true. It must not take over the
    // original's id, drafts and steps.
    const own = stored.isOpen ? { requests: stored.requests } : stored;
    this.id = own.id ?? newId();
    this.reviewer = stored.reviewer ?? localStorage.deskReviewer ?? "";
    this.requests = own.requests ?? []; // those to which the server has not responded yet
    this.drafts = own.drafts ?? {}; // by the card's key: what is typed and corrected, and not yet stored
    this.work = own.work ?? {}; // by queue and reviewer; see workIn
    this.isOpen = true;
    for (const type of ["pageshow", "pagehide"]) addEventListener(type, () => ((this.isOpen = type === "pageshow"), this.save()));
    this.save();
  }

  // The current reviewer's work in a queue: the `steps` that can be undone, oldest first, and `cards`, which maps a
  // card's key to "done" or "skipped".
  workIn(queue) {
    return (this.work[JSON.stringify([queue, this.reviewer])] ??= { steps: [], cards: {} });
  }

  addStep(queue, step) {
    const { steps } = this.workIn(queue);
    steps.splice(0, steps.push(step) - MOST_STEPS);
  }

  setDraft(key, draft) {
    if (draft) this.drafts[key] = draft;
    else delete this.drafts[key];
    this.save();
  }

  setReviewer(name) {
    this.reviewer = localStorage.deskReviewer = name.trim();
    this.save();
  }

  save() {
    sessionStorage.desk = JSON.stringify(this);
  }
}
