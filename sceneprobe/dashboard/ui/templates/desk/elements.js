// Small functions for building the desk's DOM elements. desk.py joins the scripts of this folder into one module, so
// they need no imports.

// How long a new card ignores decisions. It is longer than a double click, and shorter than it takes to judge a
// picture.
const MILLISECONDS_TO_SEE = 600;

// Creates an HTML or SVG element. Children that are strings become text nodes, so a name is never read as HTML.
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

// A button that shows its keyboard shortcut, `key`.
function keyedButton({ key, label, act, disabled = false }) {
  const name = { Escape: "Esc", Delete: "Del" }[key] ?? key;
  return make("button", { "aria-label": label, onclick: act, disabled }, ...(key ? [make("kbd", {}, name), " "] : []), label);
}

// Fades in new buttons. Returns a function that tells whether a click or key event came after the fade had ended.
function fadeIn(buttons) {
  const animation = buttons.animate({ opacity: [0.25, 0.5, 1], offset: [0, 0.95, 1] }, MILLISECONDS_TO_SEE);
  // The event's own time counts, since a busy browser may get to the second half of a double click much later.
  return ({ timeStamp }) => animation.startTime !== null && timeStamp >= animation.startTime + MILLISECONDS_TO_SEE;
}

// Writing the same text again would drop the person's selection of it.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
