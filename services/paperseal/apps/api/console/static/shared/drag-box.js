// Drawing a box on a page with the mouse. Places are fractions of the page.

import { h } from "./dom.js";

const percent = (share) => `${share * 100}%`;

/** The style that puts an element at a box. */
export const placed = ([left, top, right, bottom]) => ({
  left: percent(left),
  top: percent(top),
  width: percent(right - left),
  height: percent(bottom - top),
});

export function spotIn(layer, { clientX, clientY }) {
  const { left, top, width, height } = layer.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
}

/** Follows the press `start` on a layer that covers the page. Both callbacks get where it began and where it is. */
export function drag(layer, start, onMove, onEnd = () => {}) {
  // A finger scrolls.
  if (start.pointerType === "touch" || start.button !== 0) return;
  const [from, finished] = [spotIn(layer, start), new AbortController()];
  const onUp = (event) => {
    finished.abort();
    onEnd(from, spotIn(layer, event));
  };
  addEventListener("pointermove", (event) => onMove(from, spotIn(layer, event)), { signal: finished.signal });
  addEventListener("pointerup", onUp, { signal: finished.signal });
}

/** Shows the box that is being drawn. One that ends no wider or higher than `least` was only a click. */
export function dragBox(layer, start, onBox, { least = [0.015, 0.006], onClick = () => {} } = {}) {
  const between = ([x0, y0], [x, y]) => [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
  const outline = h(".mark.chosen.outline");
  const onMove = (from, to) => {
    Object.assign(outline.style, placed(between(from, to)));
    layer.append(outline);
  };
  drag(layer, start, onMove, (from, to) => {
    outline.remove();
    const box = between(from, to);
    if (box[2] - box[0] > least[0] && box[3] - box[1] > least[1]) onBox(box);
    else onClick();
  });
}
