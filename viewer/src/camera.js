// A camera that orbits a target with z up, or in 2D looks down the z axis with y up.
"use strict";

/** The tangent of half the vertical field of view. */
const VIEW_SLOPE = 0.27;

class Camera {
  target = [0, 0, 0];
  distance = 1;
  azimuth = -0.95;
  elevation = 0.42;
  /** The size of the picture, in CSS pixels. */
  width = 1;
  height = 1;

  /** @param {number} dimension @param {Bounds} scenery all that there is to see */
  constructor(dimension, scenery) {
    this.isFlat = dimension === 2;
    this.scenery = scenery;
  }

  /**
   * Right, up and back.
   * @returns {Vector[]}
   */
  get axes() {
    if (this.isFlat) return [0, 4, 8].map((at) => vectorAt(IDENTITY, at));
    const [cos, sin, level] = [
      Math.cos(this.azimuth),
      Math.sin(this.azimuth),
      Math.cos(this.elevation),
    ];
    const [right, back] = [
      [-sin, cos, 0],
      [cos * level, sin * level, Math.sin(this.elevation)],
    ];
    return [right, cross(back, right), back];
  }

  get eye() {
    return addScaled(this.target, this.axes[2], this.distance);
  }

  /** The length that a pixel covers at the target. */
  get pixelSize() {
    return (2 * VIEW_SLOPE * this.distance) / this.height;
  }

  /** From the world to clip space. */
  get matrix() {
    const aspect = this.width / this.height;
    const half = VIEW_SLOPE * this.distance;
    const depth =
      2 * this.distance +
      norm(subtract(this.target, this.scenery.center)) +
      8 * this.scenery.radius;
    const projection = this.isFlat
      ? orthographic(half * aspect, half, depth)
      : perspective(VIEW_SLOPE, aspect, this.distance / 30, depth);
    return multiply(projection, viewMatrix(this.eye, this.axes));
  }

  /** A function from a point to its pixel, or to null behind the eye. */
  projector() {
    const { matrix, width, height } = this;
    return (/** @type {Vector} */ point) => {
      const [x, y, , w] = transform(matrix, point);
      return w > 0 ? [((1 + x / w) * width) / 2, ((1 - y / w) * height) / 2] : null;
    };
  }

  /**
   * Moves, without turning, to where `bounds` fill the picture.
   * @param {Bounds} bounds
   */
  fit(bounds) {
    const [right, up, back] = this.axes;
    const slope = 0.84 * VIEW_SLOPE;
    this.target = bounds.center;
    const distances = bounds.corners.map((corner) => {
      const offset = subtract(corner, this.target);
      const across = (Math.abs(dot(offset, right)) * this.height) / this.width;
      return Math.max(across, Math.abs(dot(offset, up))) / slope + dot(offset, back);
    });
    this.distance = Math.max(0, ...distances) || 1;
  }

  /**
   * Turns to look at the target from a direction.
   * @param {Vector} direction
   */
  lookFrom([x, y, z]) {
    this.azimuth = Math.atan2(y, x);
    this.elevation = clamp(Math.atan2(z, Math.hypot(x, y)), -1.1, 1.1);
  }

  /** @param {number} across @param {number} down in pixels */
  orbit(across, down) {
    this.azimuth -= across / 150;
    this.elevation = clamp(this.elevation + down / 150, -Math.PI / 2, Math.PI / 2);
  }

  /** @param {number} across @param {number} down in pixels */
  pan(across, down) {
    const [right, up] = this.axes;
    this.target = addScaled(
      addScaled(this.target, right, -across * this.pixelSize),
      up,
      down * this.pixelSize,
    );
  }

  /**
   * Scales the distance, and keeps what is at a pixel there.
   * @param {number} factor
   * @param {number[]} pixel
   */
  zoom(factor, [x, y]) {
    const size = this.scenery.radius || 1;
    const [across, down] = [x - this.width / 2, y - this.height / 2];
    this.pan(-across, -down);
    this.distance = clamp(this.distance * factor, 1e-5 * size, 1e3 * size);
    this.pan(across, down);
  }
}
