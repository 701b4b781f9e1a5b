// What the desk's parts are made with. The files of this folder are joined into one module.

// Longer than the slowest double click that systems allow by default, and shorter than it takes to judge a picture.
const MILLISECONDS_TO_SEE = 600;

// Children that are strings become text, so a name is never read as HTML.
function make(tag, attributes = {}, ...children) {
  const isDrawn = ["g", "rect", "text", "image"].includes(tag);
  const node = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "string" || typeof value === "number") node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children);
  return node;
}

// `key` is the keyboard's name for the key that does the same as the button.
function keyedButton({ key, label, act, disabled = false }) {
  const name = { Escape: "Esc", Delete: "Del" }[key] ?? key;
  return make("button", { "aria-label": label, onclick: act, disabled }, ...(key ? [make("kbd", {}, name), " "] : []), label);
}

// Fades in the buttons of something new. Returns a test of whether a click or a key came after it could be seen.
function fadeIn(buttons) {
  const animation = buttons.animate({ opacity: [0.25, 0.5, 1], offset: [0, 0.95, 1] }, MILLISECONDS_TO_SEE);
  // The event's own time counts, since a busy browser may get to the second half of a double click much later.
  return ({ timeStamp }) => animation.startTime !== null && timeStamp >= animation.startTime + MILLISECONDS_TO_SEE;
}

// Writing the same text again would drop the person's selection of it.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
