// Palettes and colour maps.
"use strict";

/** @typedef {number[]} Color red, green and blue, from 0 to 1 */

/** @param {string} hex as in "#rrggbb" @returns {Color} */
const parseColor = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255);

const INK = "#1f2937";
const FAINT_INK = "#667085";
const GRID_INK = "#e9ecf1";
const CANVAS_FONT = "11px system-ui, sans-serif";

const CURVE_COLORS = ["#2563eb", "#ea7317", "#0f9d76", "#c2379a", "#7c5cd6", "#a38a00", "#0e9fc4"];
const REST_COLOR = "#a5adba";
const FORCE_COLOR = "#e11d48";
const TORQUE_COLOR = "#1d4ed8";
const SEVERITY_COLORS = { error: "#e02424", warning: "#f08c00", note: "#2563eb" };

// Bodies are pale, so that patches, arrows and faults stand out.
const BODY_COLORS = ["#86aedb", "#8fc7b4", "#c2b8ab", "#b0a5d6", "#93c3d4", "#b5c795"].map(
  parseColor,
);
const STATIC_COLOR = parseColor("#c9ced6");
const SCRIPTED_COLOR = parseColor("#939eb0");
const FAULT_COLOR = parseColor("#f25c54");

// Six evenly spaced stops each, as the shaders expect.
const PRESSURE_MAP = ["#0d0887", "#6a00a8", "#b12a90", "#e16462", "#fca636", "#f0f921"];
const STRESS_MAP = ["#4763b8", "#3f9ad0", "#3dbfa3", "#9bd65a", "#f7d23e", "#ee6a2c"];
