// The picture of a probe: the energy along the path, over the other bodies' signed distance.
"use strict";

const PICTURE_MARGIN = { left: 56, right: 16, top: 14, bottom: 42 };
const ENERGY_COLOR = "#ea7317";

class ProbePicture {
  canvas = element("canvas", "field");
  #sample = 0;
  /**
   * The pictures of the two fields, at the canvas's present size.
   * @type {HTMLCanvasElement[]}
   */
  #layers = [];
  #pixelSize = 0;
  #corner = [0, 0];
  #data;
  #own;

  /** @param {ProbeData} data @param {(sample: number) => void} onPick */
  constructor(data, onPick) {
    this.#data = data;
    this.others = new DistanceField(data.others);
    this.#own = new DistanceField(data.own);
    new ResizeObserver(() => this.#resize()).observe(this.canvas);
    onPressOrDrag(this.canvas, (x, y) => {
      const gaps = data.samples
        .map(({ at }) => this.#pixel(at))
        .map((pixel) => Math.hypot(pixel[0] - x, pixel[1] - y));
      onPick(gaps.indexOf(quantile(gaps, 0)));
    });
  }

  /** @param {number} sample */
  show(sample) {
    this.#sample = sample;
    if (this.#layers.length === 0) return;
    const { others, own, samples } = this.#data;
    const pen = freshPen(this.canvas);
    this.#drawAxes(pen);
    pen.save();
    pen.beginPath();
    pen.rect(...this.#rectangle(others, [0, 0]));
    pen.clip();
    pen.drawImage(this.#layers[0], ...this.#rectangle(others, [0, 0]));
    pen.drawImage(this.#layers[1], ...this.#rectangle(own, samples[sample].at));
    pen.restore();
    this.#drawEnergy(pen);
  }

  #resize() {
    const { left, right, top, bottom } = PICTURE_MARGIN;
    const room = [this.canvas.clientWidth - left - right, this.canvas.clientHeight - top - bottom];
    if (room[0] <= 0 || room[1] <= 0) return;
    const { size } = this.others;
    this.#pixelSize = Math.max(size[0] / room[0], size[1] / room[1]);
    this.#corner = [left, top].map(
      (margin, axis) => margin + (room[axis] - size[axis] / this.#pixelSize) / 2,
    );
    const fine = this.#pixelSize / matchScreenPixels(this.canvas);
    this.#layers = [
      this.others.picture(fine, contourShading(this.others, this.#pixelSize)),
      this.#own.picture(fine, silhouetteShading(this.#pixelSize)),
    ];
    this.show(this.#sample);
  }

  /** @param {number[]} point */
  #pixel([u, v]) {
    const { min, max } = this.#data.others;
    return [
      this.#corner[0] + (u - min[0]) / this.#pixelSize,
      this.#corner[1] + (max[1] - v) / this.#pixelSize,
    ];
  }

  /** @param {GridData} grid @param {number[]} origin @returns {[number, number, number, number]} */
  #rectangle({ min, max }, [u, v]) {
    const [x, y] = this.#pixel([u + min[0], v + max[1]]);
    return [x, y, (max[0] - min[0]) / this.#pixelSize, (max[1] - min[1]) / this.#pixelSize];
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawAxes(pen) {
    const { others, units } = this.#data;
    const axes = this.#data.axes.map((name) => `${name} (${units.length})`);
    const [x, y, width, height] = this.#rectangle(others, [0, 0]);
    pen.strokeStyle = REST_COLOR;
    pen.lineWidth = 1;
    pen.strokeRect(x - 0.5, y - 0.5, width + 1, height + 1);
    pen.fillStyle = FAINT_INK;
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    for (const v of roundTicks(others.min[1], others.max[1], height / 45)) {
      pen.fillText(formatNumber(v, 6), x - 6, this.#pixel([0, v])[1]);
    }
    pen.textAlign = "center";
    for (const u of roundTicks(others.min[0], others.max[0], width / 40)) {
      pen.fillText(formatNumber(u, 6), this.#pixel([u, 0])[0], y + height + 12);
    }
    pen.fillText(axes[0], x + width / 2, y + height + 29);
    pen.save();
    pen.translate(x - 46, y + height / 2);
    pen.rotate(-Math.PI / 2);
    pen.fillText(axes[1], 0, 0);
    pen.restore();
  }

  /**
   * The energy as a curve that stands on the path.
   * @param {CanvasRenderingContext2D} pen
   */
  #drawEnergy(pen) {
    const { samples, others, units } = this.#data;
    const path = samples.map(({ at }) => this.#pixel(at));
    const [start, end] = [path[0], path[path.length - 1]];
    const [across, down] = normalized([end[0] - start[0], end[1] - start[1], 0]);
    // The curve rises from a level path, and stands to the right of an upright one.
    const rise = Math.abs(across) < 1e-6 ? [1, 0] : [Math.sign(across) * down, -Math.abs(across)];
    const [, , width, height] = this.#rectangle(others, [0, 0]);
    const tallest = 0.3 * (Math.abs(rise[0]) * width + Math.abs(rise[1]) * height);
    const energies = samples.map(({ energy }) => energy ?? 0);
    const peak = quantile(energies, 1) || 1;
    const curve = path.map((pixel, i) =>
      pixel.map((x, axis) => x + (rise[axis] * tallest * energies[i]) / peak),
    );
    /** @param {number[][]} pixels @param {string} color @param {number} thickness */
    const polyline = (pixels, color, thickness) => {
      pen.beginPath();
      for (const [x, y] of pixels) pen.lineTo(x, y);
      pen.strokeStyle = color;
      pen.lineWidth = thickness;
      pen.stroke();
    };
    polyline([start, ...curve, end], "transparent", 1);
    pen.fillStyle = `${ENERGY_COLOR}38`;
    pen.fill();
    pen.setLineDash([4, 5]);
    polyline([start, end], INK, 1);
    pen.setLineDash([]);
    polyline(curve, ENERGY_COLOR, 2.5);
    const [foot, top] = [path[this.#sample], curve[this.#sample]];
    polyline([foot, top], INK, 1);
    [top, foot].forEach(([x, y], which) => {
      pen.beginPath();
      pen.arc(x, y, 4, 0, 2 * Math.PI);
      fillWithRim(pen, [ENERGY_COLOR, PROBED_COLOR][which]);
    });
    drawFlag(pen, top, `${formatNumber(energies[this.#sample])} ${units.energy}`, INK);
  }
}
