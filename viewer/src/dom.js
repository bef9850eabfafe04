// Building blocks of the pages. Text enters the document only as text nodes.
"use strict";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * A message of the program's, with what it has between backticks set as code.
 * @param {string} text
 */
function prose(text, className = "") {
  const pieces = text.split(/`([^`]+)`/);
  return element(
    "span",
    `prose ${className}`,
    ...pieces.map((piece, i) => (i % 2 ? element("code", "", piece) : piece)),
  );
}

/** @param {string} title @param {Node[]} children */
function card(title, ...children) {
  return element("section", "card", element("h2", "", title), ...children);
}

/** @param {string} text @param {string} hint @param {() => void} onClick */
function button(text, hint, onClick) {
  const made = element("button", "", text);
  made.title = hint;
  made.addEventListener("click", onClick);
  return made;
}

/** @param {HTMLElement} target @param {boolean} pressed */
function setPressed(target, pressed) {
  target.setAttribute("aria-pressed", String(pressed));
}

/**
 * A button that stays down.
 * @param {string} text
 * @param {string} hint
 * @param {boolean} pressed
 * @param {(pressed: boolean) => void} onChange
 */
function toggle(text, hint, pressed, onChange) {
  const made = button(text, hint, () => {
    pressed = !pressed;
    setPressed(made, pressed);
    onChange(pressed);
  });
  setPressed(made, pressed);
  return made;
}

/** @param {string} label @param {string[]} choices @param {(index: number) => void} onChange */
function menu(label, choices, onChange) {
  const made = element("select");
  for (const choice of choices) made.append(element("option", "", choice));
  made.ariaLabel = made.title = label;
  made.addEventListener("change", () => onChange(made.selectedIndex));
  return made;
}

/**
 * @param {string} label
 * @param {number} low
 * @param {number} high
 * @param {number} value
 * @param {(value: number) => void} onInput
 */
function slider(label, low, high, value, onInput) {
  const made = element("input");
  Object.assign(made, { type: "range", min: low, max: high, step: "any", value, ariaLabel: label });
  made.addEventListener("input", () => onInput(made.valueAsNumber));
  return made;
}

/** @param {string} color */
function swatch(color) {
  const made = element("i", "swatch");
  made.style.background = color;
  return made;
}

/**
 * Leaves the layout alone when the text is the same.
 * @param {HTMLElement} target
 * @param {string} text
 */
function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Gives a canvas one pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 */
function matchScreenPixels(canvas) {
  const ratio = Math.min(window.devicePixelRatio, 2);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
    Math.max(Math.round(size * ratio), 1),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return ratio;
}

/** @param {HTMLCanvasElement} canvas */
const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * Clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function freshPen(canvas) {
  const ratio = matchScreenPixels(canvas);
  const pen = penOf(canvas);
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  pen.font = CANVAS_FONT;
  pen.lineJoin = pen.lineCap = "round";
  return pen;
}

/**
 * Follows a press and the drag after it.
 * @param {HTMLElement} target
 * @param {(x: number, y: number) => void} onPoint
 */
function onPressOrDrag(target, onPoint) {
  target.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    target.setPointerCapture(event.pointerId);
    onPoint(event.offsetX, event.offsetY);
  });
  target.addEventListener("pointermove", (event) => {
    if (target.hasPointerCapture(event.pointerId)) onPoint(event.offsetX, event.offsetY);
  });
}
