// The page of `osculate calibrate`: the parameters, the cost's descent, and measured against fitted.
"use strict";

/**
 * The start, the fitted value and its interval on one line.
 * @param {ParameterData} parameter
 */
function intervalBar({ start, value, interval }) {
  const values = [start, value, ...(interval ?? [])];
  const [low, high] = [quantile(values, 0), quantile(values, 1)];
  /** @param {number} x */
  const percent = (x) => (high > low ? 4 + (92 * (x - low)) / (high - low) : 50);
  /** @param {string} className @param {number} from @param {number} [to] */
  const piece = (className, from, to) => {
    const made = element("i", className);
    made.style.left = `${percent(from)}%`;
    if (to !== undefined) made.style.width = `${percent(to) - percent(from)}%`;
    return made;
  };
  const band = interval ? [piece("band", interval[0] ?? low, interval[1] ?? high)] : [];
  return element("div", "interval", ...band, piece("start", start), piece("fitted", value));
}

/** @param {ParameterData[]} parameters */
function parametersCard(parameters) {
  const head = element(
    "tr",
    "",
    element("th", "", "parameter"),
    element("th", "number", "○ start"),
    element("th", "number", "● fitted"),
    element("th", "number", "interval"),
    element("th"),
  );
  const rows = parameters.map((parameter) => {
    const { path, start, value, interval, undetermined } = parameter;
    const range = interval?.map((end) => formatNumber(end, 5)).join(" to ") ?? "–";
    return element(
      "tr",
      "",
      element("td", "", path),
      element("td", "number", formatNumber(start, 5)),
      element("td", "number", element("b", "", formatNumber(value, 5))),
      element(
        "td",
        "number",
        undetermined ? element("span", "badge warning", "undetermined") : range,
      ),
      element("td", "wide", intervalBar(parameter)),
    );
  });
  const table = element("table", "", element("thead", "", head), element("tbody", "", ...rows));
  return card("Parameters", element("div", "scrolls", table));
}

/** @param {number[][]} descent */
function descentCard(descent) {
  const costs = descent.map(([, cost]) => cost);
  const plot = new Plot({
    title: "Descent",
    xLabel: "rollouts",
    yLabel: "cost",
    x: descent.map(([rollouts]) => rollouts),
    curves: [{ name: "cost", color: CURVE_COLORS[0], y: costs, dots: costs }],
    mostDecades: 30,
    logarithmic: costs.some((cost) => cost > 0),
  });
  return element("section", "card descent", plot.root);
}

/** @param {ComparisonPlotData} plot */
function comparisonPlot({ title, x_label, y_label, x, curves }) {
  return new Plot({
    title,
    xLabel: x_label,
    yLabel: y_label,
    x,
    curves: curves.map(({ name, measured, fitted }, index) => ({
      name,
      color: CURVE_COLORS[index % CURVE_COLORS.length],
      y: fitted,
      dots: measured,
    })),
  }).root;
}

/** @param {CalibrateData["comparisons"]} comparisons */
function comparisonsCard(comparisons) {
  const plots = element("div", "comparison");
  const heldOut = element("span", "badge note", "held out");
  const names = comparisons.map(({ name, held_out }) => (held_out ? `${name} (held out)` : name));
  const chooser = menu("Recording", names, show);
  /** @param {number} index */
  function show(index) {
    chooser.selectedIndex = (index + comparisons.length) % comparisons.length;
    const comparison = comparisons[chooser.selectedIndex];
    heldOut.hidden = !comparison.held_out;
    plots.replaceChildren(...comparison.plots.map(comparisonPlot));
  }
  show(0);
  const steppers = [
    button("‹", "Previous recording", () => show(chooser.selectedIndex - 1)),
    button("›", "Next recording", () => show(chooser.selectedIndex + 1)),
  ];
  const key = element("span", "unit", "dots are measured, lines are fitted");
  const controls = element(
    "div",
    "row wraps",
    chooser,
    ...(comparisons.length > 1 ? steppers : []),
    heldOut,
    key,
  );
  return card("Measured against fitted", controls, plots);
}

/** @param {CalibrateData} data */
function calibratePage({ parameters, descent, comparisons }) {
  const outcome = element("div", "outcome", parametersCard(parameters));
  if (descent.length > 0) outcome.append(descentCard(descent));
  return element(
    "div",
    "stack",
    outcome,
    ...(comparisons.length > 0 ? [comparisonsCard(comparisons)] : []),
  );
}
