// A signed-distance field on a grid, and pictures of it.
"use strict";

const FIELD_COLORS = { inside: ["#c3ccd9", "#66758c"], outside: ["#ffffff", "#cfe3f3"] };
const PROBED_COLOR = "#2563eb";

/** @typedef {(distance: number) => number[]} Shading red, green, blue and opacity, from 0 to 1 */

class DistanceField {
  /** @param {GridData} grid */
  constructor(grid) {
    this.grid = grid;
    this.distances = unpackF32(grid.distance);
    const finite = this.distances.filter(Number.isFinite);
    this.lowest = finite.reduce((a, b) => Math.min(a, b), 0);
    this.highest = finite.reduce((a, b) => Math.max(a, b), 0);
    this.size = [0, 1].map((axis) => grid.max[axis] - grid.min[axis]);
  }

  /**
   * The distance at shares of the way from `min` to `max`.
   * @param {number} across
   * @param {number} up
   */
  at(across, up) {
    const { width, height } = this.grid;
    const [x, y] = [across * (width - 1), up * (height - 1)];
    const [column, row] = [Math.min(Math.floor(x), width - 2), Math.min(Math.floor(y), height - 2)];
    const [d, i] = [this.distances, row * width + column];
    return mix(
      mix(d[i], d[i + 1], x - column),
      mix(d[i + width], d[i + width + 1], x - column),
      y - row,
    );
  }

  /**
   * A picture of the whole grid.
   * @param {number} pixelSize
   * @param {Shading} shading
   */
  picture(pixelSize, shading) {
    const [width, height] = this.size.map((size) => clamp(Math.round(size / pixelSize), 1, 2400));
    const image = new ImageData(width, height);
    for (let y = 0, at = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const distance = this.at((x + 0.5) / width, 1 - (y + 0.5) / height);
        const color = shading(Number.isFinite(distance) ? distance : Number.MAX_VALUE);
        for (let channel = 0; channel < 4; channel++) image.data[at++] = 255 * color[channel];
      }
    }
    const canvas = Object.assign(element("canvas"), { width, height });
    penOf(canvas).putImageData(image, 0, 0);
    return canvas;
  }

  /** The distance between the contours of its picture. */
  get contourSpacing() {
    return roundStep((this.highest - this.lowest || 1) / 20);
  }
}

/**
 * Colour by distance, with contours and a dark surface.
 * @param {DistanceField} field
 * @param {number} pixelSize
 * @returns {Shading}
 */
function contourShading({ lowest, highest, contourSpacing }, pixelSize) {
  const [inside, outside] = [FIELD_COLORS.inside, FIELD_COLORS.outside].map((ramp) =>
    ramp.map(parseColor),
  );
  return (distance) => {
    const [near, far] = distance < 0 ? inside : outside;
    const depth = Math.min(distance / (distance < 0 ? lowest : highest || 1), 1);
    const toContour =
      Math.abs(distance - contourSpacing * Math.round(distance / contourSpacing)) / pixelSize;
    const contour = toContour < 1 ? 0.12 * (1 - toContour) : 0;
    const light = 1 - Math.max(contour, 0.75 * clamp(1.5 - Math.abs(distance) / pixelSize, 0, 1));
    return [
      mix(near[0], far[0], depth) * light,
      mix(near[1], far[1], depth) * light,
      mix(near[2], far[2], depth) * light,
      1,
    ];
  };
}

/**
 * A pale inside and a strong surface.
 * @param {number} pixelSize
 * @returns {Shading}
 */
function silhouetteShading(pixelSize) {
  const [red, green, blue] = parseColor(PROBED_COLOR);
  return (distance) => [
    red,
    green,
    blue,
    clamp(1.6 - Math.abs(distance) / pixelSize, distance < 0 ? 0.16 : 0, 1),
  ];
}
