// The page of `osculate probe`: the picture beside plots, with one cursor along the path.
"use strict";

/** @param {ProbeData} data @param {DistanceField} field */
function probeLegend({ body, units }, { lowest, highest, contourSpacing }) {
  const { inside, outside } = FIELD_COLORS;
  const surface = `${(100 * -lowest) / (highest - lowest || 1)}%`;
  const bar = element("span", "color-bar");
  bar.style.background = `linear-gradient(to right, ${inside[1]}, ${inside[0]} ${surface}, ${outside[0]} ${surface}, ${outside[1]})`;
  const contours = element("span", "unit", `contours every ${formatNumber(contourSpacing)}`);
  return element(
    "div",
    "field-legend",
    element("span", "row", swatch(PROBED_COLOR), body),
    element("span", "row", swatch(ENERGY_COLOR), "energy"),
    element(
      "span",
      "row",
      `signed distance (${units.length})  ${formatNumber(lowest)}`,
      bar,
      formatNumber(highest),
      contours,
    ),
  );
}

/** @param {ProbeData} data */
function probePage(data) {
  const { samples, units, body } = data;
  const along = samples.map((sample) => sample.along);
  const [energy, force] = [
    samples.map((sample) => sample.energy),
    samples.map((sample) => sample.force),
  ];
  const readout = element("output", "clock");
  const scrubber = slider("Place on the path", 0, samples.length - 1, 0, show);
  scrubber.step = "1";
  const picture = new ProbePicture(data, show);
  const shared = {
    x: along,
    xLabel: `path (${units.length})`,
    onSeek: (/** @type {number} */ distance) => show(nearestIndex(along, distance)),
  };
  const plots = linkedPlots([
    {
      ...shared,
      title: "Energy",
      yLabel: units.energy,
      curves: [{ name: body, color: ENERGY_COLOR, y: energy }],
    },
    {
      ...shared,
      title: "Force",
      yLabel: units.force,
      curves: [{ name: body, color: FORCE_COLOR, y: force }],
    },
  ]);

  /** @param {number} sample */
  function show(sample) {
    scrubber.valueAsNumber = sample;
    readout.textContent = `${formatNumber(along[sample], 4)} ${units.length}`;
    picture.show(sample);
    for (const plot of plots) plot.setCursor(sample);
  }

  show(Math.max(energy.indexOf(quantile(energy, 1)), 0));
  const stage = element(
    "section",
    "stage",
    probeLegend(data, picture.others),
    element("div", "viewport plain", picture.canvas),
    element("div", "player", scrubber, readout),
  );
  return element(
    "div",
    "workbench",
    stage,
    element("aside", "side plots", ...plots.map((plot) => plot.root)),
  );
}
