// The frames of a run, unpacked, and the states between them.
"use strict";

/** Where each value lies among the numbers of one contact, and how many those are. */
const CONTACT = { first: 0, second: 1, point: 2, force: 5, torque: 8, penetration: 11, stride: 12 };

/** @typedef {{poses: Float32Array, skins: Float32Array}} Posture */
/** @typedef {Posture & {contacts: Float32Array, patches: Float32Array, fans: Uint16Array}} Frame */

class Recording {
  /** @param {FrameData[]} frames */
  constructor(frames) {
    this.times = frames.map((frame) => frame.time);
    /** @type {Frame[]} */
    this.frames = frames.map((frame) => ({
      poses: unpackF32(frame.poses),
      skins: unpackF32(frame.skins),
      contacts: unpackF32(frame.contacts),
      patches: unpackF32(frame.patches),
      fans: unpackU16(frame.fans),
    }));
  }

  /** @param {number} time @returns {Posture} */
  postureAt(time) {
    const index = indexAtOrBefore(this.times, time);
    const [before, after] = [this.frames[index], this.frames[index + 1]];
    if (!after || time <= this.times[index]) return before;
    const share = (time - this.times[index]) / (this.times[index + 1] - this.times[index]);
    const poses = before.poses.map((value, i) => mix(value, after.poses[i], share));
    // A quaternion and its negative are one rotation: go the shorter way. `poseMatrix` normalises.
    for (let at = 3; at < poses.length; at += 7) {
      let agreement = 0;
      for (let i = at; i < at + 4; i++) agreement += before.poses[i] * after.poses[i];
      if (agreement >= 0) continue;
      for (let i = at; i < at + 4; i++) poses[i] = mix(before.poses[i], -after.poses[i], share);
    }
    return { poses, skins: before.skins.map((value, i) => mix(value, after.skins[i], share)) };
  }

  /**
   * Visits every contact of the run that `body` takes part in, or all if it is null.
   * @param {number | null} body
   * @param {(contacts: Float32Array, at: number, frame: number) => void} visit
   */
  forEachContact(body, visit) {
    this.frames.forEach(({ contacts }, frame) => {
      for (let at = 0; at < contacts.length; at += CONTACT.stride) {
        if (involves(contacts, at, body)) visit(contacts, at, frame);
      }
    });
  }
}

/** @param {Float32Array} contacts @param {number} at @param {number | null} body null for any */
function involves(contacts, at, body) {
  return (
    body === null || contacts[at + CONTACT.first] === body || contacts[at + CONTACT.second] === body
  );
}

/**
 * The value that a share of some vertices' values lie below.
 * @param {Float32Array} vertices four numbers each
 * @param {number} share
 */
function valueQuantile(vertices, share) {
  const values = [];
  for (let at = 3; at < vertices.length; at += 4) values.push(vertices[at]);
  return quantile(values, share);
}
