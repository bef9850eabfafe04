// What is drawn flat over the view: arrows, labels, the axes and a ruler.
"use strict";

/**
 * Adds an arrow's outline to a path.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} tail
 * @param {number[]} tip
 * @param {number} thickness
 * @param {number} heads
 */
function traceArrow(pen, [x, y], tip, thickness, heads) {
  const size = Math.hypot(tip[0] - x, tip[1] - y);
  if (!(size >= 2)) return;
  const [cos, sin] = [(tip[0] - x) / size, (tip[1] - y) / size];
  const head = Math.min(3.6 * thickness, size / (heads + 0.5));
  const shaft = head / 7;
  const side = [[0, shaft]];
  for (let i = heads; i > 0; i--)
    side.push([size - i * head, shaft], [size - i * head, 0.46 * head]);
  const otherSide = side.map(([along, across]) => [along, -across]).reverse();
  pen.beginPath();
  for (const [along, across] of [...side, [size, 0], ...otherSide]) {
    pen.lineTo(x + along * cos - across * sin, y + along * sin + across * cos);
  }
  pen.closePath();
}

/**
 * Adds to a path an arrow along the line of sight of a 2D view, as an arc that shows its turn.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} center
 * @param {number} radius
 * @param {number} turn 1 for anticlockwise, -1 for clockwise
 */
function traceTurningArrow(pen, [x, y], radius, turn) {
  const [end, head] = [-turn * 1.5 * Math.PI, Math.min(radius / 2, 5)];
  pen.beginPath();
  pen.arc(x, y, radius + head / 4, 0, end, turn > 0);
  pen.lineTo(x, y + turn * (radius + head));
  pen.lineTo(x + 2 * head, y + turn * radius);
  pen.lineTo(x, y + turn * (radius - head));
  pen.arc(x, y, radius - head / 4, end, 0, turn < 0);
  pen.closePath();
}

/**
 * Fills the current path, with a pale rim.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} color
 */
function fillWithRim(pen, color) {
  pen.strokeStyle = "#ffffffc0";
  pen.lineWidth = 1.6;
  pen.stroke();
  pen.fillStyle = color;
  pen.fill();
}

/**
 * A name on a flag above a pixel.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} pixel
 * @param {string} text
 * @param {string} color
 */
function drawFlag(pen, [x, y], text, color) {
  const width = Math.min(pen.measureText(text).width, 200) + 12;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 44, width, 19, 4);
  pen.rect(x - 0.75, y - 25, 1.5, 25);
  fillWithRim(pen, color);
  pen.fillStyle = "white";
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.fillText(text, x, y - 34, 200);
}

/**
 * The world's axes and a ruler, in the lower left corner.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {string} unit
 */
function drawBearings(pen, camera, unit) {
  const [right, up] = camera.axes;
  const [x, y] = [34, camera.height - 32];
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.lineWidth = 1;
  pen.strokeStyle = pen.fillStyle = INK;
  // A halo keeps them legible over a body.
  pen.shadowColor = "white";
  pen.shadowBlur = 3;
  pen.beginPath();
  [...(camera.isFlat ? "xy" : "xyz")].forEach((name, axis) => {
    pen.moveTo(x, y);
    pen.lineTo(x + 17 * right[axis], y - 17 * up[axis]);
    pen.fillText(name, x + 24 * right[axis], y - 24 * up[axis]);
  });
  const span = roundStep(35 * camera.pixelSize);
  const [start, width] = [x + 42, span / camera.pixelSize];
  pen.moveTo(start, y + 12);
  pen.lineTo(start, y + 16);
  pen.lineTo(start + width, y + 16);
  pen.lineTo(start + width, y + 12);
  pen.stroke();
  pen.fillText(`${formatNumber(span)} ${unit}`, start + width / 2, y + 4);
  pen.shadowBlur = 0;
}
