// Contact patches as marks. They lie between bodies, so they are drawn through them.
"use strict";

class PatchMarks {
  #polygons = new Geometry(new Float32Array(), new Uint32Array(), 4);
  #segments = new Geometry(new Float32Array(), new Uint32Array(), 4);

  /** @param {Frame} frame @param {ColorScale} scale @returns {Mark[]} */
  of(frame, scale) {
    if (this.#polygons.vertices !== frame.patches) this.#cutUp(frame);
    const paint = { color: [0, 0, 0], scale, hiddenOpacity: 1 };
    return [
      { shape: "triangles", geometry: this.#polygons, ...paint },
      { shape: "segments", geometry: this.#segments, radius: 2.5, ...paint },
    ];
  }

  /** @param {Frame} frame */
  #cutUp({ patches, fans }) {
    const [triangles, segments] = /** @type {number[][]} */ ([[], []]);
    let first = 0;
    for (const count of fans) {
      if (count === 2) segments.push(...patches.subarray(4 * first, 4 * first + 8));
      for (let next = first + 2; next < first + count; next++)
        triangles.push(first, next - 1, next);
      first += count;
    }
    this.#polygons.vertices = patches;
    this.#polygons.triangles = Uint32Array.from(triangles);
    this.#segments.vertices = Float32Array.from(segments);
  }
}
