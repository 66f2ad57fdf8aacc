// Builds elements. A string always becomes a text node, so nothing that a user wrote can become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button", {href, onclick}, "Open")`. The attributes may be left out; null and false are skipped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => each != null && each !== false));
  return element;
}

const ICONS = {
  queue: "M4 13h4l1.5 3h5L16 13h4M4 13l2.5-8h11L20 13v6H4z",
  jobs: "M7 3h7l5 5v13H7zM14 3v5h5M10 13h6M10 17h6",
  form: "M5 3h14v18H5zM8 7h3v3H8zM13.5 9H16M8 14h3v3H8zM13.5 16H16",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20 20",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  alert: "M12 4l9 16H3zM12 10v4M12 17v.1",
  chart: "M4 4v16h16M8 15l4-5 3 3 5-6",
  send: "M21 3L10 14M21 3l-7 18-4-7-7-4z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  download: "M12 4v12M7 11l5 5 5-5M4 20h16",
  previous: "M14 6l-6 6 6 6",
  next: "M10 6l6 6-6 6",
  up: "M6 14l6-6 6 6",
  down: "M6 10l6 6 6-6",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}
