// A plot of curves on a canvas, with a legend that reads their values at a cursor.
"use strict";

/**
 * @typedef {object} Curve
 * @property {string} name
 * @property {string} color
 * @property {ArrayLike<number | null>} y drawn as a line, with a gap at each null
 * @property {ArrayLike<number | null>} [dots] drawn as dots
 */

/**
 * @typedef {object} PlotOptions
 * @property {string} title
 * @property {string} xLabel
 * @property {string} yLabel
 * @property {number[]} x
 * @property {Curve[]} curves
 * @property {boolean} [logarithmic] given if the user may choose; the choice at first
 * @property {number} [mostDecades] of a logarithmic scale
 * @property {(x: number) => void} [onSeek] called on a press or drag
 * @property {(span: number[] | null) => void} [onZoom] called in place of `setSpan`, to zoom
 *   several plots
 */

const PLOT_MARGIN = { left: 50, right: 12, top: 7, bottom: 19 };
const MOST_DOTS = 3000;

class Plot {
  #canvas = element("canvas");
  #cursor = element("div", "cursor");
  #legend = element("div", "legend");
  /** @type {HTMLElement[]} */
  #readouts = [];
  /** @type {Set<Curve>} */
  #hidden = new Set();
  /** @type {number[] | null} */
  #zoomedSpan = null;
  /** @type {number | null} */
  #cursorIndex = null;
  #area = { width: 1, height: 1 };
  #wholeSpan;
  #options;

  /** @param {PlotOptions} options */
  constructor(options) {
    this.#options = options;
    const [low, high] = [quantile(options.x, 0), quantile(options.x, 1)];
    const padding = high > low ? 0 : Math.abs(low) / 2 || 1;
    this.#wholeSpan = [low - padding, high + padding];
    const units = element(
      "span",
      "unit",
      [options.yLabel, options.xLabel].filter(Boolean).join(" against "),
    );
    const caption = element("figcaption", "", element("b", "", options.title), units);
    if (options.logarithmic !== undefined) {
      caption.append(
        toggle("log", "Logarithmic scale", options.logarithmic, (pressed) => {
          options.logarithmic = pressed;
          this.#draw();
        }),
      );
    }
    this.#cursor.hidden = true;
    const area = element("div", "plot-area", this.#canvas, this.#cursor);
    this.root = element("figure", "plot", caption, area, this.#legend);
    this.setCurves(options.curves);
    this.#listen();
  }

  /** @param {Curve[]} curves */
  setCurves(curves) {
    this.#options.curves = curves;
    this.#readouts = curves.map(() => element("span", this.#options.onSeek ? "readout" : ""));
    const entries = curves.map((curve, index) => {
      const entry = toggle("", curve.name, true, (shown) => {
        if (shown) this.#hidden.delete(curve);
        else this.#hidden.add(curve);
        this.#draw();
      });
      entry.append(swatch(curve.color), element("span", "name", curve.name), this.#readouts[index]);
      return entry;
    });
    this.#legend.replaceChildren(...entries);
    this.#draw();
  }

  /** @param {number[] | null} span the range of x to show, or null for all */
  setSpan(span) {
    this.#zoomedSpan = span;
    this.#draw();
  }

  /** @param {number} index of a sample */
  setCursor(index) {
    this.#cursorIndex = index;
    const across = this.#across(this.#options.x[index]);
    this.#cursor.hidden = !(
      across > PLOT_MARGIN.left - 1 && across < PLOT_MARGIN.left + this.#area.width + 1
    );
    this.#cursor.style.transform = `translateX(${across}px)`;
    this.#options.curves.forEach(({ y }, curve) =>
      setText(this.#readouts[curve], formatNumber(y[index])),
    );
  }

  get #span() {
    return this.#zoomedSpan ?? this.#wholeSpan;
  }

  /** @param {number} x */
  #across(x) {
    const [low, high] = this.#span;
    return PLOT_MARGIN.left + ((x - low) / (high - low)) * this.#area.width;
  }

  /** @param {number} across */
  #xAt(across) {
    const [low, high] = this.#span;
    return mix(low, high, clamp((across - PLOT_MARGIN.left) / this.#area.width, 0, 1));
  }

  #listen() {
    const { onSeek, onZoom = (span) => this.setSpan(span) } = this.#options;
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    if (onSeek) onPressOrDrag(this.#canvas, (across) => onSeek(this.#xAt(across)));
    this.#canvas.addEventListener("dblclick", () => onZoom(null));
    this.#canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const [first, last] = this.#wholeSpan;
      const pivot = this.#xAt(event.offsetX);
      const factor = Math.exp(clamp(event.deltaY / 100, -0.4, 0.4));
      const [low, high] = this.#span.map((end) => clamp(mix(pivot, end, factor), first, last));
      if (high - low > 1e-7 * (last - first)) onZoom([low, high]);
    });
  }

  /**
   * The scale that holds the visible values.
   * @param {Curve[]} curves
   */
  #verticalAxis(curves) {
    const { x, logarithmic, mostDecades = 8 } = this.#options;
    const [left, right] = this.#span;
    /** @param {number} value */
    const scaled = (value) => (logarithmic ? Math.log10(Math.max(value, 0)) : value);
    let [low, high] = [Infinity, -Infinity];
    for (const values of curves.flatMap((curve) => [curve.y, curve.dots ?? []])) {
      for (let i = 0; i < values.length; i++) {
        const value = scaled(values[i] ?? NaN);
        const outside = x[i] < left ? x[i + 1] < left : x[i] > right && x[i - 1] > right;
        if (outside || !Number.isFinite(value)) continue;
        [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
    }
    if (low > high || (low === 0 && high === 0)) [low, high] = [0, 1];
    if (logarithmic) low = Math.max(low, high - mostDecades);
    const size = Math.max(Math.abs(low), Math.abs(high));
    const padding = high - low > 1e-6 * size ? (high - low) * 0.05 : size * 0.1 || 1;
    [low, high] = [low - padding, high + padding];
    const count = this.#area.height / 28;
    let ticks = roundTicks(low, high, Math.max(count, 3.5));
    if (logarithmic) {
      const decades = ticks.filter((tick) => Math.abs(tick - Math.round(tick)) < 1e-9);
      ticks =
        decades.length > 1
          ? decades.map((tick) => 10 ** tick)
          : roundTicks(10 ** low, 10 ** high, 4);
    }
    /** @param {number} value */
    const down = (value) =>
      PLOT_MARGIN.top + clamp((high - scaled(value)) / (high - low), -1, 2) * this.#area.height;
    return { ticks, down };
  }

  #draw() {
    const { left, right, top, bottom } = PLOT_MARGIN;
    const [width, height] = [
      this.#canvas.clientWidth - left - right,
      this.#canvas.clientHeight - top - bottom,
    ];
    if (width <= 0 || height <= 0) return;
    this.#area = { width, height };
    const pen = freshPen(this.#canvas);
    const curves = this.#options.curves.filter((curve) => !this.#hidden.has(curve));
    const { ticks, down } = this.#verticalAxis(curves);
    this.#drawGrid(pen, ticks, down);
    pen.save();
    pen.beginPath();
    pen.rect(left - 4, top - 2, width + 8, height + 4);
    pen.clip();
    for (const curve of curves) this.#drawDots(pen, curve, down);
    for (const curve of [...curves].reverse()) this.#drawLine(pen, curve, down);
    pen.restore();
    if (this.#cursorIndex !== null) this.setCursor(this.#cursorIndex);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number[]} ticks
   * @param {(y: number) => number} down
   */
  #drawGrid(pen, ticks, down) {
    const { left, top } = PLOT_MARGIN;
    const { width, height } = this.#area;
    const xTicks = roundTicks(this.#span[0], this.#span[1], width / 50);
    pen.fillStyle = GRID_INK;
    for (const y of ticks) pen.fillRect(left, Math.round(down(y)), width, 1);
    for (const x of xTicks) pen.fillRect(Math.round(this.#across(x)), top, 1, height);
    pen.fillStyle = FAINT_INK;
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    for (const y of ticks) pen.fillText(formatNumber(y, 8), left - 6, down(y), left - 8);
    pen.textAlign = "center";
    for (const x of xTicks) pen.fillText(formatNumber(x, 9), this.#across(x), top + height + 11);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Curve} curve
   * @param {(y: number) => number} down
   */
  #drawLine(pen, { y, color }, down) {
    pen.strokeStyle = color;
    pen.lineWidth = 1.5;
    pen.beginPath();
    this.#options.x.forEach((x, i) => {
      const value = y[i];
      if (value === null) return;
      const [across, height] = [this.#across(x), down(value)];
      const [starts, ends] = [y[i - 1], y[i + 1]].map((neighbor) => typeof neighbor !== "number");
      if (starts) pen.moveTo(across, height);
      if (starts && ends) pen.rect(across - 2, height - 2, 4, 4);
      else pen.lineTo(across, height);
    });
    pen.stroke();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Curve} curve
   * @param {(y: number) => number} down
   */
  #drawDots(pen, { dots = [], color }, down) {
    const [low, high] = this.#span;
    const { x } = this.#options;
    const visible = x
      .map((_, i) => i)
      .filter((i) => typeof dots[i] === "number" && x[i] >= low && x[i] <= high);
    const radius = visible.length < 40 ? 4 : 2.4;
    pen.fillStyle = color;
    pen.globalAlpha = visible.length < 40 ? 0.5 : 0.28;
    for (let k = 0; k < visible.length; k += Math.ceil(visible.length / MOST_DOTS)) {
      pen.beginPath();
      pen.arc(this.#across(x[visible[k]]), down(dots[visible[k]] ?? NaN), radius, 0, 2 * Math.PI);
      pen.fill();
    }
    pen.globalAlpha = 1;
  }
}

/**
 * Plots that share their x, and zoom together.
 * @param {PlotOptions[]} options
 */
function linkedPlots(options) {
  /** @type {Plot[]} */
  const plots = options.map(
    (one) => new Plot({ ...one, onZoom: (span) => plots.forEach((plot) => plot.setSpan(span)) }),
  );
  return plots;
}
