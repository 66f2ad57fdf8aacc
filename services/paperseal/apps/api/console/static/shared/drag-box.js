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

/** Follows the press `start` on a layer that covers the page. `onBox` is called unless it was only a click. */
export function dragBox(layer, start, onBox) {
  // A finger scrolls.
  if (start.pointerType === "touch" || start.button !== 0) return;
  const [x0, y0] = spotIn(layer, start);
  const boxTo = ([x, y]) => [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
  const outline = h(".mark.chosen.outline");
  const finished = new AbortController();
  const onMove = (event) => {
    Object.assign(outline.style, placed(boxTo(spotIn(layer, event))));
    layer.append(outline);
  };
  const onUp = (event) => {
    finished.abort();
    outline.remove();
    const box = boxTo(spotIn(layer, event));
    if (box[2] - box[0] > 0.015 && box[3] - box[1] > 0.006) onBox(box);
  };
  addEventListener("pointermove", onMove, { signal: finished.signal });
  addEventListener("pointerup", onUp, { signal: finished.signal });
}
