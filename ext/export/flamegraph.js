// Hover, zoom and search for a flame graph. Names are only ever read and written as text.
"use strict";
(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const CHARACTER_WIDTH = 7.25;
  const ROUNDING = 0.002; // of the positions in the file

  /** @param {string} id */
  const byId = (id) => /** @type {Element} */ (document.getElementById(id));

  /** @type {(parent: Element, name: string, attributes: Record<string, string | number>, space?: string) => Element} */
  const add = (parent, name, attributes, space = SVG) => {
    const element = parent.appendChild(document.createElementNS(space, name));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
    return element;
  };

  const frames = Array.from(byId("frames").children, (group) => {
    const [title, rect] = group.children;
    const details = title.textContent ?? "";
    const [x, y, width] = ["x", "y", "width"].map((name) => Number(rect.getAttribute(name)));
    return { group, rect, details, name: details.slice(0, details.lastIndexOf(" (")), x, y, width };
  });
  /** @typedef {(typeof frames)[number]} Frame */
  const [root] = frames;
  if (!root) return;

  /** @type {(frame: Frame, x: number, width: number) => void} */
  const place = (frame, x, width) => {
    frame.rect.setAttribute("x", String(x));
    frame.rect.setAttribute("width", String(width));
    frame.group.querySelector("text")?.remove();
    const room = Math.floor((width - 6) / CHARACTER_WIDTH);
    if (room < 3) return;
    const characters = Array.from(frame.name);
    add(frame.group, "text", { x: x + 3, y: frame.y + 12 }).textContent =
      characters.length <= room ? frame.name : `${characters.slice(0, room - 2).join("")}..`;
  };

  /** @type {(outer: Frame, inner: Frame) => boolean} */
  const holds = (outer, inner) =>
    outer.y <= inner.y && outer.x - ROUNDING <= inner.x && inner.x + inner.width <= outer.x + outer.width + ROUNDING;

  /** @param {Frame} target */
  const zoom = (target) => {
    const scale = root.width / target.width;
    for (const frame of frames) {
      const isInside = holds(target, frame);
      const isCaller = !isInside && holds(frame, target);
      frame.group.classList.toggle("hidden", !isInside && !isCaller);
      frame.group.classList.toggle("caller", isCaller);
      if (isInside) place(frame, (frame.x - target.x) * scale, frame.width * scale);
      if (isCaller) place(frame, 0, root.width);
    }
  };

  /** @type {(query: string) => (name: string) => boolean} */
  const matcher = (query) => {
    if (!/^\/.+\/$/.test(query)) return (name) => query !== "" && name.toLowerCase().includes(query.toLowerCase());
    try {
      const pattern = new RegExp(query.slice(1, -1));
      return (name) => pattern.test(name);
    } catch {
      return () => false; // it is still being typed
    }
  };

  const page = document.documentElement;
  const matched = add(page, "text", { id: "matched", x: root.width + 10, y: 50 });
  const holder = add(page, "foreignObject", { x: root.width - 250, y: 10, width: 260, height: 26 });
  const input = /** @type {HTMLInputElement} */ (
    add(holder, "input", { id: "search", placeholder: "Search for text or /regexp/" }, "http://www.w3.org/1999/xhtml")
  );

  const search = () => {
    const matches = matcher(input.value);
    const found = frames.filter((frame) => frame.group.classList.toggle("match", matches(frame.name)));
    let covered = 0;
    let end = 0;
    for (const frame of found.sort((a, b) => a.x - b.x)) {
      covered += Math.max(0, frame.x + frame.width - Math.max(end, frame.x));
      end = Math.max(end, frame.x + frame.width);
    }
    matched.textContent = input.value && `Matched ${((100 * covered) / root.width).toFixed(1)}%`;
  };

  byId("legend").append(" Click to zoom, Esc to reset.");
  input.addEventListener("input", search);
  byId("background").addEventListener("click", () => zoom(root));
  for (const frame of frames) {
    frame.group.addEventListener("click", () => zoom(frame));
    frame.group.addEventListener("mouseover", () => (byId("details").textContent = frame.details));
  }
  document.addEventListener("keydown", (event) => {
    if (event.key === "f" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      input.focus();
    } else if (event.key === "Escape") {
      input.value = "";
      search();
      zoom(root);
    }
  });
})();
