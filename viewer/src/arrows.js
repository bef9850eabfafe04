// The arrows of the contacts' forces or torques, with the control of their scale.
"use strict";

const SCALE_DECADES = 3;
/** Among more bodies or contacts than this, arrows are short and thin. */
const MOST_UNCROWDED = 20;
/** No arrow is longer than this share of the view's height. One that would be is drawn pale. */
const LONGEST_ARROW = 0.42;

/**
 * The size that a contact's force or torque stays below for most of the time in touch, so that an
 * impact does not shrink every other arrow to nothing.
 * @param {Recording} recording
 * @param {number} offset of the vector in a contact
 */
function typicalMagnitude(recording, offset) {
  const { times } = recording;
  const peaks = times.map(() => 0);
  recording.forEachContact(null, (contacts, at, frame) => {
    peaks[frame] = Math.max(peaks[frame], norm(vectorAt(contacts, at + offset)));
  });
  const evenly = times.map(
    (_, i) => peaks[nearestIndex(times, mix(times[0], times[times.length - 1], i / times.length))],
  );
  /** @param {number[]} values */
  const typical = (values) =>
    quantile(
      values.filter((value) => value > 0),
      0.75,
    );
  return typical(evenly) || typical(peaks);
}

class ContactArrows {
  #isShown = true;
  #lengthPerUnit = 0;
  #options;

  /**
   * @param {{name: string, unit: string, lengthUnit: string, color: string, offset: number, heads:
   *   number, lengthPerUnit: number}} options
   * @param {() => void} onChange
   */
  constructor(options, onChange) {
    this.#options = options;
    const { name, unit, lengthUnit, color, lengthPerUnit } = options;
    const readout = element("span", "unit");
    /** @param {number} decades */
    const setScale = (decades) => {
      this.#lengthPerUnit = lengthPerUnit * 10 ** decades;
      readout.textContent = `${formatNumber(1 / this.#lengthPerUnit, 2)} ${unit} per ${lengthUnit}`;
      onChange();
    };
    const shown = toggle(name, "Show or hide", true, (pressed) => {
      this.#isShown = pressed;
      onChange();
    });
    shown.prepend(swatch(color));
    const scale = slider(`${name} scale`, -SCALE_DECADES, SCALE_DECADES, 0, setScale);
    scale.style.accentColor = color;
    this.root = element("div", "key", element("div", "row", shown, readout), scale);
    setScale(0);
  }

  /**
   * Draws what acts on one body of each pair: the one in focus, or else one that moves.
   * @param {CanvasRenderingContext2D} pen
   * @param {Camera} camera
   * @param {Float32Array} contacts
   * @param {SceneBody[]} bodies
   * @param {number | null} focus
   */
  draw(pen, camera, contacts, bodies, focus) {
    if (!this.#isShown) return;
    const { color, offset, heads } = this.#options;
    const project = camera.projector();
    const longest = LONGEST_ARROW * camera.height * camera.pixelSize;
    const thickness = focus === null && contacts.length > MOST_UNCROWDED * CONTACT.stride ? 2 : 3.6;
    for (let at = 0; at < contacts.length; at += CONTACT.stride) {
      if (!involves(contacts, at, focus)) continue;
      const first = contacts[at + CONTACT.first];
      const actsOnFirst =
        focus === null ? ["rigid", "soft"].includes(bodies[first].kind) : first === focus;
      const sign = actsOnFirst ? 1 : -1;
      const [point, vector] = [
        vectorAt(contacts, at + CONTACT.point),
        vectorAt(contacts, at + offset),
      ];
      const wanted = norm(vector) * this.#lengthPerUnit;
      const size = Math.min(wanted, longest);
      const [tail, tip] = [point, addScaled(point, normalized(vector), sign * size)].map(project);
      if (!tail || !tip || !(size > 3 * camera.pixelSize)) continue;
      if (camera.isFlat && offset === CONTACT.torque) {
        traceTurningArrow(pen, tail, size / camera.pixelSize / 2, sign * Math.sign(vector[2]));
      } else {
        traceArrow(pen, tail, tip, thickness, heads);
      }
      fillWithRim(pen, wanted > longest ? `${color}70` : color);
    }
  }
}

/**
 * The arrows of force and of torque.
 * @param {Recording} recording
 * @param {Scenery} scenery
 * @param {UnitLabels} units
 * @param {() => void} onChange
 */
function forceAndTorqueArrows(recording, scenery, units, onChange) {
  const force = typicalMagnitude(recording, CONTACT.force);
  if (force === 0) return [];
  // A torque that is only rounding error beside the forces must not fill the view.
  const torque = Math.max(
    typicalMagnitude(recording, CONTACT.torque),
    0.1 * force * scenery.bodySize,
  );
  const { bodySize, home, bodies } = scenery;
  const legible = clamp(1.4 * bodySize, 0.25 * home.radius, 0.45 * home.radius);
  const size = bodies.length > MOST_UNCROWDED ? Math.min(legible, 2 * bodySize) : legible;
  return [
    {
      name: "Force",
      unit: units.force,
      color: FORCE_COLOR,
      offset: CONTACT.force,
      heads: 1,
      lengthPerUnit: size / force,
    },
    {
      name: "Torque",
      unit: units.torque,
      color: TORQUE_COLOR,
      offset: CONTACT.torque,
      heads: 2,
      lengthPerUnit: (0.6 * size) / torque,
    },
  ].map((options) => new ContactArrows({ ...options, lengthUnit: units.length }, onChange));
}
