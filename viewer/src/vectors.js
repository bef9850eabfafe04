// Vectors of three numbers, and column-major 4 × 4 matrices.
"use strict";

/** @typedef {number[]} Vector */
/** @typedef {number[]} Matrix */

/** @param {Vector} a @param {Vector} b @param {number} factor */
const addScaled = (a, b, factor) => [
  a[0] + b[0] * factor,
  a[1] + b[1] * factor,
  a[2] + b[2] * factor,
];
/** @param {Vector} a @param {Vector} b */
const subtract = (a, b) => addScaled(a, b, -1);
/** @param {Vector} a @param {Vector} b */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {Vector} a @param {Vector} b */
const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
/** @param {Vector} a */
const norm = (a) => Math.sqrt(dot(a, a));
/** @param {Vector} a */
const normalized = (a) => addScaled([0, 0, 0], a, 1 / (norm(a) || 1));
/** @param {ArrayLike<number>} numbers @param {number} at */
const vectorAt = (numbers, at) => [numbers[at], numbers[at + 1], numbers[at + 2]];

const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

/** @param {Matrix} a @param {Matrix} b @returns {Matrix} */
function multiply(a, b) {
  return IDENTITY.map((_, i) => {
    const [row, column] = [i & 3, i & 12];
    let sum = 0;
    for (let k = 0; k < 4; k++) sum += a[row + 4 * k] * b[column + k];
    return sum;
  });
}

/**
 * The point's four homogeneous coordinates.
 * @param {Matrix} m
 * @param {Vector} point
 */
function transform(m, [x, y, z]) {
  return [0, 1, 2, 3].map((row) => m[row] * x + m[row + 4] * y + m[row + 8] * z + m[row + 12]);
}

/** @param {Vector} origin @param {number[]} r a row-major rotation @returns {Matrix} */
function frameMatrix(origin, r) {
  return [r[0], r[3], r[6], 0, r[1], r[4], r[7], 0, r[2], r[5], r[8], 0, ...origin, 1];
}

/** @param {Float32Array} poses seven numbers a body @param {number} body @returns {Matrix} */
function poseMatrix(poses, body) {
  const [w, x, y, z] = poses.subarray(7 * body + 3, 7 * body + 7);
  const s = 2 / (w * w + x * x + y * y + z * z || 1);
  return frameMatrix(vectorAt(poses, 7 * body), [
    ...[1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)],
    ...[s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)],
    ...[s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)],
  ]);
}

/**
 * From the world to the frame of an eye.
 * @param {Vector} eye
 * @param {Vector[]} axes right, up and back
 */
function viewMatrix(eye, axes) {
  return frameMatrix(
    axes.map((axis) => -dot(axis, eye)),
    axes.flat(),
  );
}

/**
 * @param {number} halfWidth
 * @param {number} halfHeight
 * @param {number} halfDepth
 * @returns {Matrix}
 */
function orthographic(halfWidth, halfHeight, halfDepth) {
  return [1 / halfWidth, 0, 0, 0, 0, 1 / halfHeight, 0, 0, 0, 0, -1 / halfDepth, 0, 0, 0, 0, 1];
}

/**
 * @param {number} slope the tangent of half the vertical field of view
 * @param {number} aspect
 * @param {number} near
 * @param {number} far
 * @returns {Matrix}
 */
function perspective(slope, aspect, near, far) {
  const [scale, shift] = [(far + near) / (near - far), (2 * far * near) / (near - far)];
  return [1 / (slope * aspect), 0, 0, 0, 0, 1 / slope, 0, 0, 0, 0, scale, -1, 0, 0, shift, 0];
}
