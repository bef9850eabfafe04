// The curves of a run: force and penetration by pair, and the energy ledger.
"use strict";

const MOST_NAMED_PAIRS = 4;
/** An entry of the ledger that stays below this share of the largest is rounding error. */
const LEAST_ENERGY_SHARE = 1e-12;

/**
 * A curve for each of the pairs with the largest impulse, and one for the largest value of the
 * rest.
 * @param {Recording} recording
 * @param {BodyData[]} bodies
 * @param {number | null} focus
 * @returns {{force: Curve[], penetration: Curve[]}}
 */
function contactCurves(recording, bodies, focus) {
  const { times } = recording;
  /** @param {Float32Array} contacts @param {number} at */
  const pairAt = (contacts, at) =>
    contacts[at + CONTACT.first] * bodies.length + contacts[at + CONTACT.second];
  /** @param {Float32Array} contacts @param {number} at */
  const forceAt = (contacts, at) => norm(vectorAt(contacts, at + CONTACT.force));

  /** @type {Map<number, number>} */
  const impulses = new Map();
  recording.forEachContact(focus, (contacts, at, frame) => {
    const pair = pairAt(contacts, at);
    const duration = frame > 0 ? times[frame] - times[frame - 1] : 0;
    impulses.set(pair, (impulses.get(pair) ?? 0) + forceAt(contacts, at) * duration);
  });
  const ranked = [...impulses].sort((a, b) => b[1] - a[1]).map(([pair]) => pair);
  const named = ranked.length > MOST_NAMED_PAIRS ? ranked.slice(0, MOST_NAMED_PAIRS - 1) : ranked;
  const labels = named.map((pair, rank) => ({
    name: `${bodies[Math.floor(pair / bodies.length)].name} · ${bodies[pair % bodies.length].name}`,
    color: CURVE_COLORS[rank],
  }));
  if (named !== ranked) labels.push({ name: "max of rest", color: REST_COLOR });

  const zeros = () => labels.map((label) => ({ ...label, y: new Float32Array(times.length) }));
  const [force, penetration] = [zeros(), zeros()];
  recording.forEachContact(focus, (contacts, at, frame) => {
    const rank = named.indexOf(pairAt(contacts, at));
    const curve = rank < 0 ? named.length : rank;
    force[curve].y[frame] = Math.max(force[curve].y[frame], forceAt(contacts, at));
    penetration[curve].y[frame] = Math.max(
      penetration[curve].y[frame],
      contacts[at + CONTACT.penetration],
    );
  });
  return { force, penetration };
}

/**
 * The ledger's entries that are not always zero.
 * @param {RunData} data
 * @returns {Curve[]}
 */
function energyCurves({ energy_names, frames }) {
  const curves = energy_names.map((name, entry) => ({
    name,
    color: CURVE_COLORS[entry % CURVE_COLORS.length],
    y: frames.map((frame) => frame.energy[entry] ?? null),
  }));
  const peaks = curves.map(({ y }) =>
    quantile(
      y.map((value) => Math.abs(value ?? 0)),
      1,
    ),
  );
  return curves.filter((_, entry) => peaks[entry] > LEAST_ENERGY_SHARE * Math.max(...peaks));
}
