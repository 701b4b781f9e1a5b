// The review desk. It shows the next card at once, and keeps each request until the server has responded to it.

const RESEND_MILLISECONDS = 2000;
const DOUBLE_CLICK_MILLISECONDS = 250;

const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);

class Desk {
  constructor(root) {
    this.part = (name) => root.querySelector(name);
    sessionStorage.deskTab ??= newId();
    this.requests = JSON.parse(sessionStorage.deskRequests ?? "[]");
    this.input = this.part(".typing input");
    this.part(".typing").onsubmit = (event) => (event.preventDefault(), this.submitTyped());
    this.part(".skip").onclick = this.clicked(() => this.skip());
    this.part(".undo").onclick = this.clicked(() => this.undo());
    this.part(".build").onclick = () => this.request({ do: "build" });
    this.part(".reviewer").onchange = ({ target }) => ((localStorage.deskReviewer = target.value), target.blur(), this.send());
    // A button that kept the focus would take the next Enter.
    root.onmousedown = (event) => event.target.closest("button") && event.preventDefault();
    const onKey = (event) => root.isConnected && this.onKey(event);
    const timer = setInterval(() => {
      if (!root.isConnected) return clearInterval(timer), window.removeEventListener("keydown", onKey, true);
      if (this.requests.length || !this.data.cards) this.send();
    }, RESEND_MILLISECONDS);
    window.addEventListener("keydown", onKey, true);
  }

  send() {
    sessionStorage.deskRequests = JSON.stringify(this.requests);
    const requests = this.requests.map(({ waits, ...request }) => request);
    this.setMessage({ tab: sessionStorage.deskTab, reviewer: localStorage.deskReviewer ?? "", requests, nonce: newId() });
  }

  // While a request `waits`, its card stays: the server may have something to ask about it.
  request(request) {
    this.requests.push({ id: newId(), ...request });
    this.send();
    this.draw();
  }

  get isWaiting() {
    return this.requests.some((request) => request.waits);
  }

  receive(data, setMessage) {
    const isFirst = !this.data;
    if (this.data?.queue !== data.queue) this.wanted = this.card = null;
    Object.assign(this, { data, setMessage });
    for (const response of data.responses ?? []) {
      const request = this.requests.find(({ id }) => id === response.id);
      if (request || !this.part(".notice").textContent) this.notify(response);
      if (!request) continue;
      this.requests.splice(this.requests.indexOf(request), 1);
      this.wanted = response.reopened ?? this.wanted;
      if (response.word && request.key === this.card?.key) this.query(request, response);
    }
    sessionStorage.deskRequests = JSON.stringify(this.requests);
    if (isFirst) this.send();
    this.draw();
  }

  // A refusal of a card that has left the screen stays until the next key, whatever else is answered meanwhile.
  notify({ notice, refused }) {
    if (!notice || (this.isRefusalUnread && !refused)) return;
    this.isRefusalUnread = refused;
    this.part(".notice").textContent = notice;
    this.part(".notice").classList.toggle("refused", Boolean(refused));
  }

  decide(reply) {
    if (!this.card || this.isWaiting) return;
    this.setQuery();
    const waits = Boolean(reply.text) || this.marks.hasNewName();
    this.request({ do: "decide", key: this.card.key, reply: { ...this.marks.reply(), ...reply }, waits });
  }

  skip() {
    if (this.card && !this.isWaiting) this.request({ do: "skip", key: this.card.key });
  }

  undo() {
    if (this.marks?.isEdited) this.marks.reset();
    else this.request({ do: "undo", waits: true });
  }

  submitTyped() {
    const text = this.input.value.trim(), named = this.named;
    if (!named) return text && this.decide({ text });
    this.named = null;
    this.showField(this.card.typing);
    named(text.toLowerCase());
  }

  askName(name, then) {
    this.named = then;
    this.showField("Name", name);
    this.input.select();
  }

  showField(label, text = "") {
    this.part(".typing").hidden = !label;
    this.part(".typing button").textContent = this.named ? "Name it" : "Answer";
    Object.assign(this.input, { value: text, placeholder: label, ariaLabel: label });
    this.input.blur();
  }

  query({ reply }, { word, suggestions }) {
    const replaced = (text, other) => (text.toLowerCase().includes(word) ? text.toLowerCase().replace(word, other) : other);
    const take = (other) => {
      for (const mark of this.marks.marks) if (mark.name === word) this.marks.edit(() => (mark.name = other));
      this.decide({ choice: reply.choice, text: reply.text && replaced(reply.text, other) });
    };
    this.setQuery([
      ...suggestions.map((other, place) => ({ key: `${place + 1}`, label: `Use "${other}"`, act: () => take(other) })),
      { key: "k", label: `Keep "${word}"`, act: () => this.decide({ ...reply, sure: true }) },
      { key: "Escape", label: "Go back", act: () => (this.setQuery(), this.card.typing && this.input.focus()) },
    ]);
    this.input.blur();
  }

  setQuery(options = null) {
    this.options = options;
    const shown = options ? [make("p", {}, "Nothing is stored yet."), make("div", {}, ...options.map((each) => this.button(each)))] : [];
    this.part(".query").replaceChildren(...shown);
  }

  choices() {
    return (this.card?.choices ?? []).map(({ key, label }) => ({ key, label, act: () => this.decide({ choice: label }) }));
  }

  button({ key, label, act }) {
    const name = key === "Escape" ? "Esc" : key[0].toUpperCase() + key.slice(1);
    return make("button", { "aria-label": label, onclick: this.clicked(act) }, make("kbd", {}, name), ` ${label}`);
  }

  // The second half of a double click would land on a card that nobody has looked at.
  clicked(act) {
    return (event) => {
      if (event.detail > 1 && event.timeStamp - this.clickedAt < DOUBLE_CLICK_MILLISECONDS) return;
      this.clickedAt = event.timeStamp;
      this.isRefusalUnread = false;
      act();
    };
  }

  onKey(event) {
    const target = event.composedPath()[0], isTyping = target === this.input;
    if (!isTyping && target.matches?.("input, textarea, select")) return;
    if (["Enter", " "].includes(event.key) && target.matches?.("a:focus-visible, button:focus-visible")) return;
    const act = this.actFor(event, isTyping);
    if (act || isTyping) event.stopPropagation(); // Streamlit has keys of its own
    if (!act) return;
    event.preventDefault();
    this.isRefusalUnread = false;
    if (!event.repeat) act();
  }

  actFor(event, isTyping) {
    const { key } = event, isBlank = !isTyping || !this.input.value;
    if (event.ctrlKey || event.metaKey || event.altKey) return key === "z" && isBlank && (() => this.undo());
    const among = (options) => options.find((each) => each.key.toLowerCase() === key.toLowerCase())?.act;
    if (this.options && !isTyping) return among(this.options);
    if (key === "Escape" && this.named) return () => ((this.input.value = ""), this.submitTyped());
    if (key === "Escape" && !isBlank) return () => (this.input.value = "");
    if (this.named || !isBlank || !this.card) return null;
    if (isTyping && /^([a-z ]|Enter)$/i.test(key)) return null;
    if (!isTyping && !this.isWaiting && this.marks.press(event)) return () => {};
    if (key === "Escape") return () => this.skip();
    return among(this.choices()) ?? (this.card.typing && /^r$/i.test(key) && (() => this.input.focus()));
  }

  draw() {
    const { data } = this, leaving = new Set(this.requests.filter((each) => !each.waits).map((each) => each.key));
    const cards = (data.cards ?? []).filter((card) => !leaving.has(card.key));
    // What is on the screen stays there until the person deals with it.
    const card = [this.wanted, this.card?.key].map((key) => cards.find((each) => each.key === key)).find(Boolean) ?? cards[0];
    if (card?.key !== this.card?.key || !card) this.showCard(card);
    if (card?.key === this.wanted) this.wanted = null;
    const isComing = !data.cards || data.searching || this.requests.length;
    const lack = isComing ? "Looking for the next one." : data.held ? "Other reviewers hold all that is left." : data.empty;
    this.part(".title").textContent = card?.title ?? (data.problem ? "" : lack);
    this.part(".title").classList.toggle("lack", !card);
    this.input.readOnly = this.isWaiting;
    this.part(".skip").disabled = !card;
    this.drawStatus(data);
  }

  showCard(card) {
    Object.assign(this, { card, named: null, marks: null });
    this.setQuery();
    this.showField(card?.typing ?? "");
    this.part(".item").dataset.key = card?.key ?? "";
    this.part(".notes").replaceChildren(...(card?.notes ?? []).map((note) => make("p", {}, note)));
    this.part(".choices").replaceChildren(...this.choices().map((choice) => this.button(choice)));
    this.part("datalist").replaceChildren(...(card?.kinds ?? []).map((value) => make("option", { value })));
    if (!card) return [".picture", ".editor"].forEach((name) => this.part(name).replaceChildren());
    this.marks = new Marks(card, this.part(".picture"), this.part(".editor"), (...given) => this.askName(...given));
    if (document.activeElement?.shadowRoot?.activeElement?.matches("a")) document.activeElement.shadowRoot.activeElement.blur();
    if (card.typing && !card.choices.some(({ key }) => /[a-z]/i.test(key))) this.input.focus({ preventScroll: true });
  }

  drawStatus({ statements, countsAll, done, reviewer, built, problem, conflicts = [] }) {
    const counts = Object.entries(statements ?? {}).sort((a, b) => b[1] - a[1]);
    const total = counts.reduce((sum, [, count]) => sum + count, 0).toLocaleString("en");
    const parts = counts.map(([name, count]) => `${name} ${count.toLocaleString("en")}`).join(", ");
    const count = statements ? `${total} statements${countsAll ? "" : " on reviewed photographs"}${parts && `: ${parts}`}` : "";
    const texts = { ".count": count, ".done": done ? `${done} done` : "", ".built": built ?? "", ".problem": problem ?? "" };
    // Writing the same text again would drop the person's selection of it.
    for (const [name, text] of Object.entries(texts)) if (this.part(name).textContent !== text) this.part(name).textContent = text;
    this.part(".count").title = count;
    if (!this.part(".reviewer").matches(":focus")) this.part(".reviewer").value = localStorage.deskReviewer || reviewer || "";
    if (JSON.stringify(conflicts) === this.conflictsShown) return;
    this.conflictsShown = JSON.stringify(conflicts);
    this.part(".conflicts").replaceChildren(...conflicts.map(([first, second]) => this.conflict(first, second)));
  }

  conflict(first, second) {
    const keep = (label, loser) => make("button", { onclick: this.clicked(() => this.request({ do: "keep", key: loser.id })) }, label);
    return make(
      "div",
      { class: "conflict" },
      make("p", {}, make("b", {}, "Conflict. The first stands until someone chooses.")),
      ...[first, second].map(({ by, summary }) => make("p", {}, `${by}: ${summary}`)),
      make("div", {}, keep("Keep the first", second), keep("Keep the second", first)),
    );
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".desk");
  root.desk ??= new Desk(root);
  root.desk.receive(data, (message) => setStateValue("message", message));
}
