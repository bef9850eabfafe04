// Unpacking, searching and printing numbers.
"use strict";

/** @param {string} base64 */
function unpackBytes(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes.buffer;
}

/** @param {PackedF32} packed @returns {Float32Array} */
const unpackF32 = (packed) => new Float32Array(unpackBytes(packed));
/** @param {PackedU32} packed @returns {Uint32Array} */
const unpackU32 = (packed) => new Uint32Array(unpackBytes(packed));
/** @param {PackedU16} packed @returns {Uint16Array} */
const unpackU16 = (packed) => new Uint16Array(unpackBytes(packed));

/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} from @param {number} to @param {number} share */
const mix = (from, to, share) => from + (to - from) * share;

/**
 * The finite value that `share` of them lie below, or 0.
 * @param {number[]} values
 * @param {number} share
 */
function quantile(values, share) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  return sorted[Math.min(Math.floor(share * sorted.length), sorted.length - 1)] ?? 0;
}

/**
 * The last index whose value is at most `value`, or 0.
 * @param {number[]} sorted
 * @param {number} value
 */
function indexAtOrBefore(sorted, value) {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** @param {number[]} sorted @param {number} value */
function nearestIndex(sorted, value) {
  const before = indexAtOrBefore(sorted, value);
  return sorted[before + 1] - value < value - sorted[before] ? before + 1 : before;
}

/** @param {number | null | undefined} value @param {number} digits significant ones */
function formatNumber(value, digits = 3) {
  if (typeof value !== "number" || !Number.isFinite(value)) return "–";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const plain = size === 0 || (size >= 1e-3 && size < 1e5);
  return (plain ? String(rounded) : rounded.toExponential().replace("+", "")).replaceAll("-", "−");
}

/**
 * The least of 1, 2 or 5 times a power of ten that is at least `size`.
 * @param {number} size
 */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([1, 2, 5].find((factor) => factor * power >= size) ?? 10);
}

/**
 * About `count` round values in a range.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function roundTicks(low, high, count) {
  const step = roundStep((high - low) / Math.max(count, 2));
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step);
}
