// Draws a card's picture with its boxes, and handles zooming, clicks and drags. Coordinates are in pixels of the card's
// `size`, which is the image size that the boxes refer to.

const COLORS = ["#93c5fd", "#fdba74", "#6ee7b7", "#f9a8d4", "#c4b5fd", "#fde047", "#67e8f9", "#bef264", "#fca5a5"];
const MOST_ZOOM = 16;
const SHORTEST_DRAG = 6; // pixels of the screen

class Picture {
  // `pointer` has four callbacks: `press()`, `click(x, y)`, `dragged(box)` during a drag, and `drawn()` at its end.
  // Without it, a drag moves the picture.
  constructor(svg, { picture, size }, pointer = null) {
    Object.assign(this, { svg, size, pointer, marks: [], layer: make("g"), zoom: 1, center: size.map((side) => side / 2) });
    const [width, height] = size;
    svg.classList.toggle("editable", Boolean(pointer));
    svg.replaceChildren(make("image", { href: picture ?? "", width, height, preserveAspectRatio: "none" }), this.layer);
    svg.onpointerdown = (event) => this.startDrag(event);
    svg.onwheel = (event) => (event.preventDefault(), this.zoomBy(event.deltaY < 0 ? 1.25 : 0.8, this.pointAt(event)));
    this.draw();
  }

  // The part that is in view, as a box.
  get window() {
    const sides = this.size.map((side) => side / this.zoom);
    return [...this.center.map((middle, axis) => middle - sides[axis] / 2), ...sides];
  }

  // Each mark has a `box`, a `label`, `classes`, and a number `color`.
  show(marks) {
    this.marks = marks;
    this.draw();
  }

  // The point `fixed` stays where it is on the screen.
  zoomBy(factor, fixed = this.center) {
    const zoom = Math.min(MOST_ZOOM, Math.max(1, this.zoom * factor)), ratio = this.zoom / zoom;
    this.zoom = zoom;
    this.moveTo(this.center.map((middle, axis) => fixed[axis] + (middle - fixed[axis]) * ratio));
  }

  moveTo(center) {
    const halves = this.size.map((side) => side / this.zoom / 2);
    this.center = center.map((middle, axis) => Math.min(this.size[axis] - halves[axis], Math.max(halves[axis], middle)));
    this.draw();
  }

  bringIntoView([x, y, width, height]) {
    const [left, top, across, down] = this.window;
    if (x < left || y < top || x + width > left + across || y + height > top + down) this.moveTo([x + width / 2, y + height / 2]);
  }

  pointAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y].map((value, axis) => Math.min(this.size[axis], Math.max(0, value)));
  }

  startDrag(down) {
    const { svg, center } = this, [x, y] = this.pointAt(down), scale = svg.getScreenCTM().a;
    const pointer = down.shiftKey || down.button ? null : this.pointer;
    let box = null;
    down.preventDefault();
    svg.setPointerCapture(down.pointerId);
    pointer?.press();
    svg.onpointermove = (event) => {
      const moved = [event.clientX - down.clientX, event.clientY - down.clientY], [toX, toY] = this.pointAt(event);
      if (!pointer) return this.moveTo(center.map((middle, axis) => middle - moved[axis] / scale));
      if (Math.hypot(...moved) < SHORTEST_DRAG) return;
      pointer.dragged((box = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)]));
    };
    svg.onpointerup = () => {
      svg.onpointermove = svg.onpointerup = null;
      if (box) pointer.drawn();
      else pointer?.click(x, y);
    };
  }

  draw() {
    const size = Math.max(...this.size) / 50 / this.zoom;
    const drawn = ({ box: [x, y, width, height], label, classes = "", color }) => {
      const text = { x: x + size / 4, y: y > size * 1.2 ? y - size / 4 : y + size, "font-size": size, "stroke-width": size / 2.5 };
      return make("g", { class: classes, stroke: COLORS[color % COLORS.length] }, make("rect", { x, y, width, height }), make("text", text, label));
    };
    this.svg.setAttribute("viewBox", this.window.join(" "));
    this.layer.replaceChildren(...this.marks.filter((mark) => mark.box).map(drawn));
  }
}
