// Boxes along the world's axes.
"use strict";

class Bounds {
  low = [Infinity, Infinity, Infinity];
  high = [-Infinity, -Infinity, -Infinity];

  /**
   * Takes in points, except those that are not finite.
   * @param {ArrayLike<number>} numbers
   */
  add(numbers, stride = 3) {
    for (let at = 0; at + 2 < numbers.length; at += stride) {
      if (!Number.isFinite(numbers[at] + numbers[at + 1] + numbers[at + 2])) continue;
      for (let axis = 0; axis < 3; axis++) {
        this.low[axis] = Math.min(this.low[axis], numbers[at + axis]);
        this.high[axis] = Math.max(this.high[axis], numbers[at + axis]);
      }
    }
    return this;
  }

  /** @param {Bounds} other */
  merge(other) {
    return this.add(other.low).add(other.high);
  }

  get isEmpty() {
    return this.low[0] > this.high[0];
  }

  get center() {
    return this.isEmpty ? [0, 0, 0] : this.low.map((low, axis) => (low + this.high[axis]) / 2);
  }

  get radius() {
    return this.isEmpty ? 0 : norm(subtract(this.high, this.low)) / 2;
  }

  get corners() {
    return Array.from({ length: this.isEmpty ? 0 : 8 }, (_, corner) =>
      this.low.map((low, axis) => ((corner >> axis) & 1 ? this.high[axis] : low)),
    );
  }

  /** @param {Matrix} matrix */
  moved(matrix) {
    const moved = new Bounds();
    for (const corner of this.corners) moved.add(transform(matrix, corner));
    return moved;
  }

  /** @param {number} margin */
  grown(margin) {
    return new Bounds().add(this.low.map((x) => x - margin)).add(this.high.map((x) => x + margin));
  }

  /**
   * The nearest box within `limits`.
   * @param {Bounds} limits
   */
  within(limits) {
    if (this.isEmpty || limits.isEmpty) return this;
    /** @param {Vector} point */
    const inside = (point) => point.map((x, axis) => clamp(x, limits.low[axis], limits.high[axis]));
    return new Bounds().add(inside(this.low)).add(inside(this.high));
  }
}
