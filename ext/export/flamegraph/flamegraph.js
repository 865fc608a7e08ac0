// Fits a flame graph to its window, and adds hover, zoom, search and the other direction. Names are only ever read and
// written as text.
"use strict";
(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const HTML = "http://www.w3.org/1999/xhtml";
  const CHARACTER_WIDTH = 7.25;
  const [MARGIN, ROW_HEIGHT, HEADER_HEIGHT] = [10, 17, 76];
  const [CONTROLS_WIDTH, CONTROLS_HEIGHT] = [340, 28];
  const NARROW_WINDOW = 720; // A narrower window has the controls under the title instead of beside it.
  const ROUNDING = 0.002; // The positions in the file are rounded by up to this much.

  /** @param {string} id */
  const byId = (id) => /** @type {SVGElement} */ (document.querySelector(`#${id}`));

  /** @type {(element: Element, attributes: Record<string, string | number>) => Element} */
  const set = (element, attributes) => {
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
    return element;
  };

  /** @type {(parent: Element, name: string, attributes: Record<string, string | number>, space?: string) => Element} */
  const add = (parent, name, attributes, space = SVG) =>
    set(parent.appendChild(document.createElementNS(space, name)), attributes);

  /** @type {(text: string, room: number) => string} */
  const cut = (text, room) => {
    const characters = Array.from(text);
    return characters.length <= room ? text : `${characters.slice(0, Math.max(room - 2, 0)).join("")}..`;
  };

  /** @type {(name: string, kept: number) => string} */
  const foldBrackets = (name, kept) => {
    let depth = 0;
    return name.replace(/operator[<=>-]*|\.\([^)]*\)?|->|\(\)|./gs, (token) => {
      if (depth && (token === ">" || token === ")")) depth--;
      const shown = depth <= kept ? token : "";
      return (token === "<" || token === "(") && depth++ === kept ? `${shown}..` : shown;
    });
  };

  /** Shortens a name as flame_append_name in text.c does. @type {(name: string, room: number) => string} */
  const shorten = (name, room) => {
    let folded = name;
    for (let kept = 2; Array.from(folded).length > room; kept--) {
      if (kept >= 0) {
        folded = foldBrackets(name, kept);
        continue;
      }
      const own = folded.split(/[: ]/.test(folded) ? "::" : "/").pop() ?? "";
      return Array.from(own).length + 2 > room ? cut(own, room) : `..${Array.from(folded).slice(2 - room).join("")}`;
    }
    return folded;
  };

  /** @param {Element} group */
  const readFrame = (group) => {
    const [title, rect] = group.children;
    const details = title.textContent ?? "";
    const [x, y, width] = ["x", "y", "width"].map((name) => Number(rect.getAttribute(name)));
    const end = details.lastIndexOf(" (");
    const frame = { group, rect, name: details.slice(0, end), figures: details.slice(end), x, y, width };
    group.addEventListener("click", () => zoom(frame));
    group.addEventListener("mouseover", () => describe(frame));
    return frame;
  };
  /**
   * @typedef {{group: Element, rect: Element, name: string, figures: string, x: number, y: number, width: number}}
   * Frame
   */

  const holder = byId("frames");
  const page = /** @type {SVGSVGElement} */ (holder.ownerSVGElement);
  if (!holder.children.length) return;

  /** @returns {{frames: Frame[], legend: string}} */
  const readOtherView = () => {
    const [legend, ...lines] = (byId("other").textContent ?? "").trimEnd().split("\n");
    const frames = lines.map((line) => {
      const [x, y, width, fill, details] = line.split("\t");
      const group = document.createElementNS(SVG, "g");
      add(group, "title", {}).textContent = details;
      add(group, "rect", { x, y, width, height: ROW_HEIGHT - 1, fill });
      return readFrame(group);
    });
    return { frames, legend };
  };

  const title = byId("title").textContent ?? "";
  let view = { frames: Array.from(holder.children, readFrame), legend: byId("legend").textContent ?? "" };
  /** @type {typeof view | undefined} */
  let otherView;
  let target = view.frames[0];
  let fullWidth = 0;

  const controls = add(page, "foreignObject", { height: CONTROLS_HEIGHT });
  const bar = add(controls, "div", { id: "controls" }, HTML);
  const button = add(bar, "button", { id: "reverse" }, HTML);
  const input = /** @type {HTMLInputElement} */ (
    add(bar, "input", { id: "search", placeholder: "Search for text or /regexp/" }, HTML)
  );
  const matched = add(page, "text", { id: "matched" });

  /** @param {number} width */
  const roomIn = (width) => Math.floor(width / CHARACTER_WIDTH);

  /** @param {Frame} frame */
  const describe = (frame) => {
    const room = Math.max(roomIn(fullWidth) - frame.figures.length, 12);
    byId("details").textContent = shorten(frame.name, room) + frame.figures;
  };

  /** @type {(frame: Frame, x: number, width: number) => void} */
  const place = (frame, x, width) => {
    set(frame.rect, { x, width });
    frame.group.querySelector("text")?.remove();
    const room = roomIn(width - 6);
    if (room >= 3) add(frame.group, "text", { x: x + 3, y: frame.y + 12 }).textContent = shorten(frame.name, room);
  };

  /** @type {(outer: Frame, inner: Frame) => boolean} */
  const holds = (outer, inner) =>
    outer.y <= inner.y && outer.x - ROUNDING <= inner.x && inner.x + inner.width <= outer.x + outer.width + ROUNDING;

  /** @param {Frame} chosen */
  const zoom = (chosen) => {
    target = chosen;
    const scale = fullWidth / target.width;
    for (const frame of view.frames) {
      const isInside = holds(target, frame);
      const isAbove = !isInside && holds(frame, target);
      frame.group.classList.toggle("hidden", !isInside && !isAbove);
      frame.group.classList.toggle("above", isAbove);
      if (isInside) place(frame, (frame.x - target.x) * scale, frame.width * scale);
      if (isAbove) place(frame, 0, fullWidth);
    }
  };

  // Drops whole sentences from the end of the legend until the rest fits.
  const writeLegend = () => {
    const room = roomIn(fullWidth) - (matched.textContent ? matched.textContent.length + 2 : 0);
    let legend = `${view.legend} Click to zoom, Esc to reset.`;
    while (legend.length > room && legend.includes(". ")) legend = legend.slice(0, legend.lastIndexOf(". ") + 1);
    byId("legend").textContent = cut(legend, room);
  };

  /** @param {number} width */
  const writeTitle = (width) => {
    const element = /** @type {SVGTextElement} */ (byId("title"));
    element.textContent = title;
    const share = width / element.getComputedTextLength();
    if (share < 1) element.textContent = cut(title, Math.floor(Array.from(title).length * share));
  };

  // A page that has no size yet is drawn as the still picture is.
  const pageWidth = () => page.getBoundingClientRect().width || view.frames[0].width + 2 * MARGIN;
  const framesWidth = () => Math.max(pageWidth() - 2 * MARGIN, 1);

  const fit = () => {
    const isNarrow = pageWidth() < NARROW_WINDOW;
    const shift = isNarrow ? CONTROLS_HEIGHT : 0;
    const bottom = view.frames.reduce((y, frame) => Math.max(y, frame.y), 0) + ROW_HEIGHT;
    // The height comes first, since it may bring a scroll bar.
    set(page, { height: HEADER_HEIGHT + shift + bottom + MARGIN });
    fullWidth = framesWidth();
    const width = isNarrow ? fullWidth : CONTROLS_WIDTH;
    set(controls, { x: MARGIN + fullWidth - width, y: 7 + shift, width });
    set(byId("legend"), { y: 47 + shift });
    set(matched, { x: MARGIN + fullWidth, y: 47 + shift });
    set(byId("details"), { y: HEADER_HEIGHT - 9 + shift });
    set(holder, { transform: `translate(${MARGIN} ${HEADER_HEIGHT + shift})` });
    button.textContent = holder.classList.contains("bottom-up") ? "Top-down" : "Bottom-up";
    writeTitle(isNarrow ? fullWidth : fullWidth - CONTROLS_WIDTH - MARGIN);
    writeLegend();
    zoom(target);
  };

  const follow = () => {
    if (framesWidth() !== fullWidth) fit();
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

  const search = () => {
    const matches = matcher(input.value);
    const found = view.frames.filter((frame) => frame.group.classList.toggle("match", matches(frame.name)));
    let covered = 0;
    let end = 0;
    for (const frame of found.sort((a, b) => a.x - b.x)) {
      covered += Math.max(0, frame.x + frame.width - Math.max(end, frame.x));
      end = Math.max(end, frame.x + frame.width);
    }
    matched.textContent = input.value && `Matched ${((100 * covered) / view.frames[0].width).toFixed(1)}%`;
    writeLegend();
  };

  const reverse = () => {
    [view, otherView] = [otherView ?? readOtherView(), view];
    holder.classList.toggle("bottom-up");
    holder.replaceChildren();
    for (const frame of view.frames) holder.append(frame.group);
    byId("details").textContent = "";
    target = view.frames[0];
    fit();
    search();
  };

  page.removeAttribute("viewBox");
  set(page, { width: "100%" });
  fit();
  window.addEventListener("resize", follow);
  new ResizeObserver(follow).observe(page); // A sandboxed iframe gets its first size late, and with no event.
  button.addEventListener("click", reverse);
  input.addEventListener("input", search);
  byId("background").addEventListener("click", () => zoom(view.frames[0]));
  document.addEventListener("keydown", (event) => {
    if (event.key === "f" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      input.focus();
    } else if (event.key === "Escape") {
      input.value = "";
      search();
      zoom(view.frames[0]);
    }
  });
})();
