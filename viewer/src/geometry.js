// Triangle meshes made ready for drawing: normals that are smooth except at creases, and outlines.
"use strict";

const CREASE_COSINE = Math.cos((35 * Math.PI) / 180);
/** Finer meshes look smooth with the normals of their faces, which the shader finds. */
const MOST_SMOOTHED_TRIANGLES = 100_000;
const MOST_SMOOTHED_VALENCE = 64;

/** To change one, give it new arrays: the renderer does not notice writes into the old ones. */
class Geometry {
  /** @type {Float32Array | null} */
  normals = null;
  /**
   * Pairs of vertices: the creases, or in 2D the boundary.
   * @type {Uint32Array}
   */
  outline = new Uint32Array();

  /**
   * @param {Float32Array} vertices x y z, and with a `stride` of 4 a value for a colour map
   * @param {Uint32Array} triangles
   */
  constructor(vertices, triangles, stride = 3) {
    this.vertices = vertices;
    this.triangles = triangles;
    this.stride = stride;
  }

  /** Pairs of vertices for the sides of all triangles. */
  wires() {
    const wires = new Uint32Array(2 * this.triangles.length);
    this.triangles.forEach((vertex, corner) => {
      wires[2 * corner] = vertex;
      wires[2 * corner + 1] = this.triangles[nextCorner(corner)];
    });
    return wires;
  }
}

/**
 * The next place in a list of triangles' vertices, round the same triangle.
 * @param {number} corner
 */
const nextCorner = (corner) => (corner % 3 === 2 ? corner - 2 : corner + 1);

/** @param {number} length */
const countingUp = (length) => new Uint32Array(length).map((_, i) => i);

/**
 * For each vertex, the corners that lie at it.
 * @param {Uint32Array} triangles
 */
function cornersByVertex(triangles) {
  /** @type {number[][]} */
  const corners = [];
  triangles.forEach((vertex, corner) => (corners[vertex] ??= []).push(corner));
  return corners;
}

/**
 * The sides, as pairs of corners, that `keep` takes given the face across them.
 * @param {Uint32Array} triangles
 * @param {number[][]} cornersAt
 * @param {(face: number, neighbor: number | null) => boolean} keep
 */
function sidesWhere(triangles, cornersAt, keep) {
  /** @type {number[]} */
  const sides = [];
  triangles.forEach((from, corner) => {
    const to = triangles[nextCorner(corner)];
    const face = Math.floor(corner / 3);
    const [pivot, end] = cornersAt[from].length < cornersAt[to].length ? [from, to] : [to, from];
    const across = cornersAt[pivot].find(
      (other) =>
        Math.floor(other / 3) !== face &&
        (triangles[nextCorner(other)] === end || triangles[nextCorner(nextCorner(other))] === end),
    );
    if (keep(face, across === undefined ? null : Math.floor(across / 3)))
      sides.push(corner, nextCorner(corner));
  });
  return Uint32Array.from(sides);
}

/**
 * A mesh in the plane, outlined at its boundary.
 * @param {Float32Array} vertices
 * @param {Uint32Array} triangles
 */
function flatGeometry(vertices, triangles, stride = 3) {
  const geometry = new Geometry(vertices, triangles, stride);
  if (triangles.length > 3 * MOST_SMOOTHED_TRIANGLES) return geometry;
  const boundary = sidesWhere(
    triangles,
    cornersByVertex(triangles),
    (_, neighbor) => neighbor === null,
  );
  geometry.outline = boundary.map((corner) => triangles[corner]);
  return geometry;
}

/**
 * A surface in space, outlined at its creases.
 * @param {Float32Array} vertices
 * @param {Uint32Array} triangles
 */
function surfaceGeometry(vertices, triangles) {
  if (triangles.length === 0 || triangles.length > 3 * MOST_SMOOTHED_TRIANGLES) {
    return new Geometry(vertices, triangles);
  }
  const geometry = new Geometry(
    new Float32Array(3 * triangles.length),
    countingUp(triangles.length),
  );
  const normals = (geometry.normals = new Float32Array(3 * triangles.length));
  /** @type {Vector[]} */
  const faceNormals = [];
  const angles = Float32Array.from(triangles, (vertex, corner) => {
    const here = vectorAt(vertices, 3 * vertex);
    const next = subtract(vectorAt(vertices, 3 * triangles[nextCorner(corner)]), here);
    const last = subtract(vectorAt(vertices, 3 * triangles[nextCorner(nextCorner(corner))]), here);
    const area = cross(next, last);
    if (corner % 3 === 0) faceNormals.push(normalized(area));
    geometry.vertices.set(here, 3 * corner);
    return Math.atan2(norm(area), dot(next, last));
  });
  const cornersAt = cornersByVertex(triangles);
  triangles.forEach((vertex, corner) => {
    const own = faceNormals[Math.floor(corner / 3)];
    let sum = [0, 0, 0];
    for (const other of cornersAt[vertex].length > MOST_SMOOTHED_VALENCE
      ? [corner]
      : cornersAt[vertex]) {
      const normal = faceNormals[Math.floor(other / 3)];
      if (dot(own, normal) > CREASE_COSINE) sum = addScaled(sum, normal, angles[other]);
    }
    normals.set(normalized(sum), 3 * corner);
  });
  geometry.outline = sidesWhere(
    triangles,
    cornersAt,
    (face, neighbor) =>
      neighbor === null ||
      (face < neighbor && Math.abs(dot(faceNormals[face], faceNormals[neighbor])) < CREASE_COSINE),
  );
  return geometry;
}

/**
 * What stands for a half-space: a square of its surface, or in 2D a rectangle below its line.
 * @param {number} dimension
 * @param {Vector} center in its own frame
 * @param {number} reach
 */
function planeGeometry(dimension, [x, y], reach) {
  const [near, far] = dimension === 2 ? [-reach, 0] : [y - reach, y + reach];
  const corners = [x - reach, near, 0, x + reach, near, 0, x + reach, far, 0, x - reach, far, 0];
  const geometry = new Geometry(Float32Array.from(corners), Uint32Array.of(0, 1, 2, 0, 2, 3));
  if (dimension === 2) geometry.outline = Uint32Array.of(2, 3);
  return geometry;
}
