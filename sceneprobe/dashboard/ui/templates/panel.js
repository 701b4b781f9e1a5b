// The browser's side of panel.py: shows its HTML, and handles clicks on links without reloading the page.
// A link that starts with # is an action (see actions.py) and is sent to the server. Any other changes the URL.
export default function ({ data, parentElement, setTriggerValue }) {
  const panel = parentElement.querySelector(".sceneprobe");
  // Writing the same HTML again would close what the user has opened, and drop their selection.
  if (panel.shown !== data.html) {
    panel.innerHTML = panel.shown = data.html;
  }
  panel.onclick = (event) => {
    const href = event.target.closest("a[href]")?.getAttribute("href");
    if (!href) return;
    const acts = href.startsWith("#");
    if (!acts && (event.metaKey || event.ctrlKey || event.shiftKey)) return;
    event.preventDefault();
    // The second half of a double click would land on whatever has moved into the first one's place.
    if (event.detail > 1) return;
    if (acts) return setTriggerValue("clicked", href);
    // Streamlit reacts to this event as it does to the Back button. Its own way of switching pages would leave two
    // entries in the history.
    if (new URL(href, location.href).href !== location.href) history.pushState({}, "", href);
    dispatchEvent(new PopStateEvent("popstate"));
    document.querySelector(".stMain").scrollTo(0, 0);
  };
}
