// The legend of a colour map, with the choices of showing it and of its range.
"use strict";

/** A frame's range is at least this share of the run's, so that rounding errors stay dark. */
const LEAST_RANGE_SHARE = 1e-6;

/**
 * @typedef {object} ColorKeyOptions
 * @property {string} name
 * @property {string} unit
 * @property {string[]} map
 * @property {number} coverage the share of the vertices, and of the frames, that a range takes in
 * @property {boolean} spansRun whether the range is at first the run's, and not each frame's
 */

class ColorKey {
  #isShown = true;
  #labels = [element("span", "", "0"), element("span"), element("span")];
  #spansRun;
  #stops;
  #peaks;
  #runPeak;
  #topSign;

  /**
   * @param {Float32Array[]} frames the vertices of each, with their values
   * @param {ColorKeyOptions} options
   * @param {() => void} onChange
   */
  constructor(frames, { name, unit, map, coverage, spansRun }, onChange) {
    this.#stops = map.flatMap(parseColor);
    this.#peaks = frames.map((vertices) => valueQuantile(vertices, coverage));
    this.#runPeak = Math.max(quantile(this.#peaks, coverage), quantile(this.#peaks, 1) / 4);
    this.#topSign = coverage < 1 ? "≥ " : "";
    this.#spansRun = spansRun;
    const bar = element("div", "color-bar");
    bar.style.background = `linear-gradient(to right, ${map.join()})`;
    const shown = toggle(`${name} (${unit})`, "Show or hide", true, (pressed) => {
      this.#isShown = pressed;
      onChange();
    });
    const range = menu(`Range of ${name.toLowerCase()}`, ["frame", "run"], (index) => {
      this.#spansRun = index === 1;
      onChange();
    });
    range.selectedIndex = Number(spansRun);
    const [head, ticks] = [
      element("div", "row", shown, range),
      element("div", "row", ...this.#labels),
    ];
    this.root = element("div", "key", head, bar, ticks);
  }

  /**
   * Labels the legend for a frame, and gives its scale unless it is hidden.
   * @param {number} frame
   */
  scaleAt(frame) {
    const top = this.#spansRun
      ? this.#runPeak
      : this.#peaks[frame] && Math.max(this.#peaks[frame], LEAST_RANGE_SHARE * this.#runPeak);
    setText(this.#labels[1], top > 0 ? formatNumber(top / 2) : "");
    setText(this.#labels[2], top > 0 ? this.#topSign + formatNumber(top) : "–");
    return this.#isShown ? { stops: this.#stops, top: top || 1 } : undefined;
  }
}
