// The browser's side of the review desk; dashboard/desk.py is the server's. After a decision it shows the next card at
// once, and it sends each request again until the server has responded.
//
// Two rules prevent accidental decisions. First, a letter is never a command: it always goes to the text field. Second,
// a card can't be decided until it has been on the screen for a moment, or while that would lose something that was
// typed or drawn on it.

const RESEND_MILLISECONDS = 2000;

class Desk {
  constructor(root) {
    this.root = root;
    this.part = (name) => root.querySelector(name);
    this.memory = new TabMemory();
    this.status = new Status(this.part, (loser) => this.takeStep({ do: "keep", key: loser.id }));
    this.field = this.part(".typing input");
    this.field.oninput = () => (this.setQuery(), this.saveDraft());
    this.part(".typing").onsubmit = (event) => (event.preventDefault(), this.submitTyped(event));
    this.part(".skip").onclick = (event) => this.skip(event);
    this.part(".undo").onclick = (event) => event.detail < 2 && this.undo();
    this.part(".unskip").onclick = () => this.reopen(this.keysOf("skipped"));
    this.part(".build").onclick = () => this.request({ do: "build" });
    this.part(".zoom").onclick = ({ target }) => target.dataset.factor && this.picture?.zoomBy(Number(target.dataset.factor));
    const reviewer = this.part(".reviewer");
    reviewer.oninput = () => this.memory.setReviewer(reviewer.value);
    reviewer.onchange = () => (reviewer.blur(), this.draw());
    root.addEventListener("pointerdown", ({ target }) => target === reviewer || (reviewer.blur(), (this.isRefusalUnread = false)));
    // A button that kept the focus would take the next Enter.
    root.onmousedown = (event) => event.target.closest("button") && event.preventDefault();
    addEventListener("keydown", (event) => this.isOnPage && this.onKey(event), true);
    addEventListener("beforeunload", (event) => this.status.isOffline && event.preventDefault());
    setInterval(() => {
      if (root.isConnected && (this.memory.requests.length || !this.isKnownToServer)) this.send(), this.draw();
    }, RESEND_MILLISECONDS);
  }

  // `root` leaves the page for a moment whenever Streamlit creates the component again, and a key that is pressed then
  // must still count. Streamlit's own container, which is named for the component's key, and the address stay.
  get isOnPage() {
    return this.root.isConnected || (this.address === location.href && Boolean(document.querySelector(".st-key-desk")));
  }

  get work() {
    return this.memory.workIn(this.data.queue);
  }

  keysOf(state) {
    return Object.keys(this.work.cards).filter((key) => this.work.cards[key] === state);
  }

  // Requests and responses

  send() {
    this.memory.save();
    this.setMessage({ tab: this.memory.id, requests: this.memory.requests, nonce: newId() });
  }

  // Sends a request. If it has `waits`, its card stays on the screen until the response, since the server may ask
  // whether a typed word was meant.
  request(request) {
    this.memory.requests.push({ id: newId(), queue: this.data.queue, by: this.memory.reviewer, sent: Date.now(), ...request });
    this.send();
    this.draw();
  }

  // Sends a request, and records it as a step that Undo can take back.
  takeStep(request) {
    const id = newId();
    this.memory.addStep(this.data.queue, { id, do: request.do, key: request.key });
    this.request({ id, ...request });
  }

  get isWaiting() {
    return this.memory.requests.some((request) => request.waits);
  }

  // Called about once a second with what `_state` in desk.py returns.
  receive(data, setMessage) {
    const isFirst = !this.data, isSameQueue = String(this.data?.queue) === String(data.queue);
    if (!isSameQueue) (this.wanted = null), this.showCard(null), this.notify("");
    // A server that has just started does not know this tab yet. Until it does, the cards stay.
    this.isKnownToServer = data.tab === this.memory.id;
    this.data = this.isKnownToServer ? data : { ...(isSameQueue && this.data), queue: data.queue, empty: data.empty };
    this.setMessage = setMessage;
    this.address = location.href;
    this.root.dataset.queue = data.queue;
    for (const response of data.responses ?? []) {
      const place = this.memory.requests.findIndex(({ id }) => id === response.id);
      if (place >= 0) this.onResponse(...this.memory.requests.splice(place, 1), response);
    }
    this.memory.save();
    if (isFirst) this.send();
    this.draw();
  }

  onResponse(request, { notice, refused, state, word, suggestions }) {
    const { steps, cards } = this.memory.workIn(request.queue), step = steps.find(({ id }) => id === request.id);
    this.notify(notice, refused);
    if (step && refused) steps.splice(steps.indexOf(step), 1);
    if (step && state === "skipped") step.do = "skip";
    if (state) cards[request.key] = state;
    if (step && state === "done") (step.draft = this.memory.drafts[step.key]), this.memory.setDraft(step.key, null);
    if (!refused && request.keys?.length) {
      for (const key of request.keys) delete cards[key];
      this.wanted = request.keys[0];
    }
    if (word && request.key === this.card?.key) this.query(request.reply, word, suggestions);
  }

  // Shows a message. An error stays until the next key or click, even if other responses arrive meanwhile.
  notify(notice, refused = false) {
    if (notice === undefined || (this.isRefusalUnread && !refused)) return;
    this.isRefusalUnread = refused;
    this.part(".notice").textContent = notice;
    this.part(".notice").classList.toggle("refused", refused);
  }

  // Deciding

  // Whether this click or key may decide the card on the screen. If not, the person is told why.
  isReadyFor(event) {
    if (this.card && this.isWaiting) this.notify("Wait for the server's response to your last step. This one did nothing.", true);
    else if (this.card && !this.isSeen(event)) this.notify("That came before this card could be seen, so it did nothing.");
    else return Boolean(this.card);
  }

  choose(choice, event) {
    if (!this.isReadyFor(event)) return;
    this.editor?.takeName();
    const typed = this.field.value.trim();
    if (this.editor?.placing) this.notify("The new box has no name. Type one, or press Esc to drop the box.", true);
    else if (typed && this.editor) this.notify(`"${typed}" has no box. Drag one around it, or press Esc to clear the name.`, true);
    else if (typed) this.notify(`You typed "${typed}". Press Enter to answer that, or Esc to clear it.`, true);
    else this.decide({ choice: choice.label });
  }

  submitTyped(event) {
    const text = this.field.value.trim(), lower = text.toLowerCase();
    if (this.editor && !this.editor.takeName()) {
      if (this.editor.placing) return this.field.focus();
      if (text) this.notify(`Now drag a box around "${text}", or press + to add one.`);
      return this.field.blur();
    }
    if (this.editor || !text || !this.isReadyFor(event)) return;
    const named = this.card.choices.find(({ key, label, words }) => [key, label.toLowerCase(), ...words].includes(lower));
    this.decide(named ? { choice: named.label } : { text });
  }

  decide(reply) {
    this.setQuery();
    const waits = Boolean(reply.text || this.editor?.hasUnknownName);
    this.takeStep({ do: "decide", key: this.card.key, reply: { ...reply, ...this.editor?.reply }, waits });
  }

  skip(event) {
    if (this.isReadyFor(event)) this.takeStep({ do: "skip", key: this.card.key });
  }

  // Esc clears the text field, or else drops the new box or the selection. Otherwise it skips the card, unless that has
  // corrections.
  escape(event) {
    if (this.field.value || this.field.matches(":focus") && !this.editor?.placing) return this.clearField();
    if (this.editor?.cancel()) return this.clearField();
    if (!this.editor?.isCorrected) return this.skip(event);
    this.notify("This photograph has corrections. Enter stores them, and the Skip button keeps them for later.");
  }

  // Undoing

  addCorrection(words, before) {
    this.setQuery();
    this.memory.addStep(this.data.queue, { do: "correct", key: this.card.key, words, draft: { text: "", editor: before } });
    this.notify(words);
  }

  reopen(keys) {
    this.request({ do: "reopen", keys, waits: true });
  }

  undo() {
    if (this.editor?.placing) return this.editor.cancel(), this.clearField(), this.notify("Undone. Drew a box.");
    const step = this.work.steps.pop();
    if (!step) return this.notify("You have nothing to undo in this queue. Earlier decisions are under History.", true);
    if (step.do === "skip") return this.reopen([step.key]);
    if (step.draft) this.memory.setDraft(step.key, step.draft);
    if (step.do !== "correct") return this.request({ do: "undo", step: step.id, keys: step.do === "decide" ? [step.key] : [], waits: true });
    if (step.key === this.card?.key) this.showContents();
    else this.reopen([step.key]);
    this.notify(`Undone. ${step.words}`);
  }

  // The text field

  editField(text) {
    this.field.value ||= text;
    this.field.focus();
    this.field.select();
  }

  clearField() {
    this.field.value = "";
    this.field.blur();
    this.saveDraft();
  }

  saveDraft() {
    const text = this.field.value;
    if (this.card) this.memory.setDraft(this.card.key, (text || this.editor) && { text, editor: this.editor?.draft });
  }

  // The server did not know `word`, and has stored nothing. Offers its suggestions, keeping the word, or going back.
  query(reply, word, suggestions) {
    const use = (other) => {
      if (this.editor) return this.editor.settleName(word, other), this.decide({ choice: reply.choice });
      const text = reply.text.toLowerCase();
      this.decide({ text: text.includes(word) ? text.replace(word, () => other) : other });
    };
    const keep = () => (this.editor ? use(word) : this.decide({ text: reply.text, sure: true }));
    this.editor?.select(this.editor.marks.findIndex((mark) => mark.name === word));
    this.setQuery([
      ...suggestions.map((other, place) => ({ key: `${place + 1}`, label: `Use "${other}"`, act: () => use(other) })),
      { key: "0", label: `Keep "${reply.text ?? word}"`, act: keep },
      { key: "Escape", label: "Go back", act: () => (this.setQuery(), this.editField(word)) },
    ]);
    this.field.blur();
  }

  setQuery(options = null) {
    this.options = options;
    const shown = options ? [make("p", {}, "Nothing is stored yet. Choose, or type it again."), make("div", {}, ...options.map(keyedButton))] : [];
    this.part(".query").replaceChildren(...shown);
  }

  // Keys

  onKey(event) {
    const target = event.composedPath()[0], isTyping = target === this.field;
    if (!isTyping && target.matches?.("input, textarea, select")) return;
    if (["Enter", " "].includes(event.key) && target.matches?.("a:focus-visible, button:focus-visible")) return;
    const act = this.actFor(event, isTyping), isText = !act && (isCharacter(event) || (event.key === " " && Boolean(this.field.value)));
    if (!(act || isText || isTyping)) return;
    event.stopPropagation(); // Streamlit has keys of its own.
    this.isRefusalUnread = false;
    if (isText && !isTyping) this.startTyping();
    if (!act) return;
    event.preventDefault();
    if (!event.repeat || event.key in ARROWS) act(event);
  }

  // The browser puts the key's character into whatever has the focus once the key is handled.
  startTyping() {
    if (this.options) this.field.value = "";
    this.field.focus({ preventScroll: true });
  }

  // The function that a key press calls, or nothing if the key is no command.
  actFor(event, isTyping) {
    const { key } = event, hasText = Boolean(this.field.value);
    if (key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey) return isTyping && hasText ? null : () => this.undo();
    if (event.ctrlKey || event.metaKey || event.altKey || !this.card) return null;
    if (this.options && !isTyping) return this.options.find((each) => each.key === (key === "Backspace" ? "Escape" : key))?.act;
    if (key === "Escape") return () => this.escape(event);
    if (key === "Enter" && (isTyping || hasText || this.editor?.placing)) return () => this.submitTyped(event);
    if (isTyping) return null;
    const choice = !hasText && this.card.choices.find((each) => each.key === key);
    return choice ? () => this.choose(choice, event) : !this.isWaiting && this.editor?.actFor(event);
  }

  // Drawing

  draw() {
    const { data, memory } = this, leaving = new Set(memory.requests.filter((each) => !each.waits).map((each) => each.key));
    const cards = (data.cards ?? []).filter((card) => !leaving.has(card.key));
    // What is on the screen stays there until the person deals with it.
    const card = [this.wanted, this.card?.key].map((key) => cards.find((each) => each.key === key)).find(Boolean) ?? cards[0];
    if (card?.key !== this.card?.key) this.showCard(card);
    if (card?.key === this.wanted) this.wanted = null;
    setText(this.part(".title"), card?.title ?? this.whyNoCard());
    this.part(".title").classList.toggle("lack", !card);
    this.field.readOnly = this.isWaiting;
    this.part(".skip").disabled = this.part(".zoom").hidden = !card;
    if (!this.part(".reviewer").matches(":focus")) this.part(".reviewer").value = memory.reviewer || (data.reviewer ?? "");
    this.status.draw(data, this.work.cards, memory.requests);
  }

  whyNoCard() {
    const { cards, searching, held, empty, problem } = this.data;
    if (problem) return "";
    if (!cards || searching || this.memory.requests.length) return "Looking for the next one.";
    if (held) return "Other reviewers hold all that is left.";
    return this.keysOf("skipped").length ? "Only those that you skipped are left." : empty;
  }

  showCard(card) {
    this.card = card;
    this.isSeen = fadeIn(this.part(".choices"));
    this.part(".item").dataset.key = card?.key ?? "";
    this.part(".notes").replaceChildren(...(card?.notes ?? []).map((note) => make("p", {}, note)));
    const choices = (card?.choices ?? []).map((choice) => keyedButton({ ...choice, act: (event) => this.choose(choice, event) }));
    this.part(".choices").replaceChildren(...choices);
    this.part("datalist").replaceChildren(...(card?.kinds ?? []).map((value) => make("option", { value })));
    this.part(".typing").hidden = !card?.typing;
    this.part(".typing button").textContent = card?.kinds ? "Name it" : "Answer";
    // The link that led to this page may still have the focus, and would take the next Enter.
    document.activeElement?.shadowRoot?.querySelector("a:focus")?.blur();
    this.showContents();
  }

  // Draws the card's picture, boxes and text field, with any unsaved edits that the person made earlier.
  showContents() {
    const { card } = this, draft = this.memory.drafts[card?.key], label = card?.typing ?? "";
    this.setQuery();
    Object.assign(this.field, { value: draft?.text ?? "", placeholder: label, ariaLabel: label });
    this.field.blur();
    for (const name of [".picture", ".editor"]) this.part(name).replaceChildren();
    this.editor = card?.kinds ? new MarkEditor(this, card, draft?.editor) : null;
    this.picture = this.editor?.picture ?? (card && new Picture(this.part(".picture"), card));
    if (card && !this.editor) this.picture.show(card.marks.map((mark, color) => ({ ...mark, label: mark.name, color })));
  }
}

// Whether the key writes something. Accents and input methods begin with a key that has no character yet.
function isCharacter({ key, ctrlKey, metaKey, altKey }) {
  const isShortcut = metaKey || (ctrlKey && !altKey);
  return !isShortcut && (/^\S$/u.test(key) || ["Dead", "Process"].includes(key));
}

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".desk"), desk = (window.desk ??= new Desk(root));
  // Streamlit sometimes creates the component's elements again. The old ones are put back, since they hold the message,
  // the zoom and any open question about a word.
  if (root !== desk.root) root.replaceWith(desk.root);
  desk.receive(data, (message) => setStateValue("message", message));
}
