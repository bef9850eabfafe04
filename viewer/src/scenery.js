// The bodies of a scene: where they are, and the solids that show them.
"use strict";

const SEE_THROUGH_OPACITY = 0.16;
const MOST_WIRED_SKIN_TRIANGLES = 6000;
const FRAMES_SURVEYED = 60;

/**
 * @typedef {object} Part
 * @property {Geometry | null} geometry null for a plane, until the scene's size is known
 * @property {Bounds} bounds in its own frame; empty for a plane
 * @property {Matrix} placement in the body's frame
 * @property {number[] | null} color
 * @property {boolean} visual
 * @property {number[]} [grid]
 */

/**
 * @typedef {{geometry: Geometry, start: number, end: number}} Skin its range among a frame's
 *   `skins`
 */
/**
 * @typedef {{name: string, kind: BodyData["kind"], color: Color, parts: Part[], skin: Skin | null}}
 *   SceneBody
 */

/**
 * @typedef {object} Emphasis
 * @property {Map<number, Color>} tints the bodies that are marked
 * @property {number | null} [focus] the one body that stays solid
 * @property {ColorScale} [stress]
 */

class Scenery {
  showsCollision = false;
  isSeeThrough = false;
  hasWires = false;
  tintsInside = false;
  #isFlat;

  /** @param {SceneData} data @param {Frame[]} frames */
  constructor(data, frames) {
    this.#isFlat = data.dimension === 2;
    const meshes = data.meshes.map((mesh) => {
      const [vertices, triangles] = [unpackF32(mesh.positions), unpackU32(mesh.triangles)];
      const geometry = (this.#isFlat ? flatGeometry : surfaceGeometry)(vertices, triangles);
      return { geometry, bounds: new Bounds().add(vertices) };
    });
    let [skinEnd, moving] = [0, 0];
    /** @type {SceneBody[]} */
    this.bodies = data.bodies.map(({ name, kind, parts, skin }) => ({
      name,
      kind,
      color:
        kind === "static" && data.bodies.length > 1
          ? STATIC_COLOR
          : kind === "scripted"
            ? SCRIPTED_COLOR
            : BODY_COLORS[moving++ % BODY_COLORS.length],
      parts: parts.map(({ mesh, origin, rotation, color, visual }) => ({
        ...(mesh === null ? { geometry: null, bounds: new Bounds() } : meshes[mesh]),
        placement: frameMatrix(origin, rotation),
        color,
        visual,
      })),
      skin: skin && {
        geometry: this.#skinGeometry(unpackU32(skin.triangles)),
        start: skinEnd,
        end: (skinEnd += 4 * skin.vertices),
      },
    }));
    /** Where things happen. */
    this.home = this.#surveyAction(frames);
    /** The radius of a typical moving body. */
    this.bodySize =
      quantile(
        this.#indicesOf(false).map((index) => this.boundsOf(index, frames[0]).radius),
        0.5,
      ) || this.home.radius;
    this.#layPlanes(frames[0]);
    /** The static bodies that would hide the others. */
    this.containers = this.#findContainers(frames[frames.length - 1]);
  }

  get hasVisuals() {
    return this.bodies.some((body) => body.parts.some((part) => part.visual));
  }

  /** @param {number} index @param {Posture} posture */
  boundsOf(index, { poses, skins }) {
    const { parts, skin } = this.bodies[index];
    const bounds = new Bounds();
    if (skin) return bounds.add(skins.subarray(skin.start, skin.end), 4);
    const pose = poseMatrix(poses, index);
    for (const part of parts) bounds.merge(part.bounds.moved(multiply(pose, part.placement)));
    return bounds;
  }

  /** @param {Posture} posture */
  movingBounds(posture) {
    const bounds = new Bounds();
    for (const index of this.#indicesOf(false)) bounds.merge(this.boundsOf(index, posture));
    return bounds;
  }

  /** @param {Posture} posture @param {Emphasis} emphasis @returns {Picture} */
  picture({ poses, skins }, { tints, focus = null, stress }) {
    /** @type {Picture} */
    const picture = { solids: [], marks: [] };
    const { hasWires, tintsInside } = this;
    // Static bodies come first, since in 2D the later are drawn over the earlier.
    for (const index of [...this.#indicesOf(true), ...this.#indicesOf(false)]) {
      const body = this.bodies[index];
      const tint = tints.get(index);
      const isVeiled = this.isSeeThrough || this.containers.has(index);
      const isAside = focus !== null && focus !== index && body.kind !== "static";
      const veil = isVeiled || isAside ? SEE_THROUGH_OPACITY : 1;
      if (body.skin) {
        const { geometry, start, end } = body.skin;
        geometry.vertices = skins.subarray(start, end);
        picture.solids.push({
          geometry,
          model: IDENTITY,
          color: tint ?? body.color,
          opacity: veil,
          scale: tint ? undefined : stress,
          hasWires: hasWires || geometry.triangles.length <= 3 * MOST_WIRED_SKIN_TRIANGLES,
        });
        continue;
      }
      const pose = poseMatrix(poses, index);
      const showsVisual = !this.showsCollision && body.parts.some((part) => part.visual);
      for (const { geometry, bounds, placement, grid, visual, color: own } of body.parts) {
        if (!geometry || visual !== showsVisual) continue;
        const model = multiply(pose, placement);
        const color = tint ?? own?.slice(0, 3) ?? body.color;
        if (geometry.triangles.length === 0) {
          picture.marks.push({
            shape: "dots",
            geometry,
            model,
            color,
            radius: 3,
            hiddenOpacity: 0.25,
          });
          continue;
        }
        const isRound = this.#isFlat ? geometry.outline.length > 32 : geometry.outline.length === 0;
        picture.solids.push({
          geometry,
          model,
          color,
          grid,
          opacity: (own?.[3] ?? 1) * (grid ? 0.7 : veil),
          isQuartered: isRound && body.kind !== "static" && !own && !tintsInside,
          hasWires: hasWires && !bounds.isEmpty,
          tintsInside,
        });
      }
    }
    return picture;
  }

  /** @param {Uint32Array} triangles */
  #skinGeometry(triangles) {
    const none = new Float32Array();
    return this.#isFlat ? flatGeometry(none, triangles, 4) : new Geometry(none, triangles, 4);
  }

  /** @param {boolean} areStatic */
  #indicesOf(areStatic) {
    return [...this.bodies.keys()].filter(
      (index) => (this.bodies[index].kind === "static") === areStatic,
    );
  }

  /**
   * The moving bodies' paths and the static bodies near them. A body that falls for ever, or a wide
   * floor, counts only as far as it is near the start or a contact.
   * @param {Frame[]} frames
   */
  #surveyAction(frames) {
    const [core, paths, fixed] = [new Bounds(), new Bounds(), new Bounds()];
    const skip = Math.ceil(frames.length / FRAMES_SURVEYED);
    frames.forEach((frame, at) => {
      core.add(frame.contacts.subarray(CONTACT.point), CONTACT.stride);
      if (at % skip !== 0 && at !== frames.length - 1) return;
      paths.merge(this.movingBounds(frame));
      if (at === 0) core.merge(paths);
    });
    for (const index of this.#indicesOf(true)) fixed.merge(this.boundsOf(index, frames[0]));
    const action = paths.within(core.grown(6 * core.radius));
    action.merge(
      fixed.within(action.grown(frames.length > 1 ? 0.6 * action.radius : 10 * action.radius)),
    );
    return action.radius > 0 ? action : new Bounds().add(action.center).grown(1);
  }

  /**
   * Gives each plane a piece that reaches well past the action.
   * @param {Posture} posture
   */
  #layPlanes({ poses }) {
    const { center, radius } = this.home;
    this.bodies.forEach((body, index) => {
      for (const part of body.parts.filter(({ geometry }) => geometry === null)) {
        const model = multiply(poseMatrix(poses, index), part.placement);
        const offset = subtract(center, vectorAt(model, 12));
        const local = [0, 4].map((axis) => dot(vectorAt(model, axis), offset));
        const reach = (this.#isFlat ? 200 : 3) * radius;
        part.geometry = planeGeometry(this.#isFlat ? 2 : 3, local, reach);
        if (!this.#isFlat) part.grid = [...local, reach, roundStep(radius / 6)];
      }
    });
  }

  /**
   * The static bodies that rise above half of the moving ones at the end.
   * @param {Posture} last
   */
  #findContainers(last) {
    const heights = this.#indicesOf(false).map((index) => this.boundsOf(index, last).center[2]);
    if (this.#isFlat || heights.length === 0) return new Set();
    const middle = quantile(heights, 0.5);
    return new Set(
      this.#indicesOf(true).filter((index) => this.boundsOf(index, last).high[2] > middle),
    );
  }
}

/**
 * The buttons that choose how bodies are drawn.
 * @param {Scenery} scenery
 * @param {Viewport} viewport
 */
function sceneryToggles(scenery, viewport) {
  /**
   * @param {string} text
   * @param {string} hint
   * @param {"showsCollision" | "isSeeThrough" | "hasWires"} setting
   */
  const control = (text, hint, setting) =>
    toggle(text, hint, scenery[setting], (pressed) => {
      scenery[setting] = pressed;
      viewport.redraw();
    });
  return [
    control("X-ray", "See through the bodies", "isSeeThrough"),
    control("Edges", "Draw the meshes' edges", "hasWires"),
    ...(scenery.hasVisuals
      ? [control("Collision", "Show collision geometry in place of visual", "showsCollision")]
      : []),
  ];
}
