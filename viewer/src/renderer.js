// Draws lit solids with shadows, and unlit marks over them.
"use strict";

/** @typedef {{stops: number[], top: number}} ColorScale the colours of values from 0 to `top` */

/**
 * @typedef {object} Solid
 * @property {Geometry} geometry
 * @property {Matrix} model
 * @property {Color} color
 * @property {number} opacity
 * @property {ColorScale} [scale] colours it by its vertices' values
 * @property {number[]} [grid] makes it a plane: the x and y of its centre, its reach and its grid's
 *   spacing
 * @property {boolean} [isQuartered] shades its octants in turn, so that a round body is seen to
 *   spin
 * @property {boolean} [hasWires]
 * @property {boolean} [tintsInside]
 */

/**
 * @typedef {object} Mark
 * @property {"dots" | "segments" | "triangles"} shape
 * @property {Geometry} geometry
 * @property {Color} color
 * @property {ColorScale} [scale]
 * @property {Matrix} [model]
 * @property {number} [radius] of dots and segments, in CSS pixels
 * @property {number} hiddenOpacity where a solid is in front of it
 */

/** @typedef {{solids: Solid[], marks: Mark[]}} Picture */

const SHADOW_MAP_SIZE = 1536;
const MOST_SHADOWED_TRIANGLES = 500_000;
/** Keeps lines and marks in front of the faces that they lie on, by about two pixels. */
const LINE_LIFT = 1.2e-4;
const SUN = normalized([0.15, -0.45, 1]);

class Renderer {
  #gl;
  #lit;
  #unlit;
  #strokes;
  #shadowTarget;
  /** @type {WeakMap<Geometry, GpuGeometry>} */
  #uploaded = new WeakMap();

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#lit = new ShaderProgram(gl, MESH_VERTEX_SHADER, LIT_FRAGMENT_SHADER);
    this.#unlit = new ShaderProgram(gl, MESH_VERTEX_SHADER, UNLIT_FRAGMENT_SHADER);
    this.#strokes = new ShaderProgram(gl, STROKE_VERTEX_SHADER, STROKE_FRAGMENT_SHADER);
    const depths = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, depths);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    this.#shadowTarget = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowTarget);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, depths, 0);
    gl.drawBuffers([gl.NONE]);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.depthFunc(gl.LEQUAL);
  }

  /** @param {Picture} picture @param {Camera} camera @param {number} pixelRatio */
  draw({ solids, marks }, camera, pixelRatio) {
    const gl = this.#gl;
    const opaque = solids.filter((solid) => solid.opacity >= 1 && !solid.grid);
    gl.enable(gl.DEPTH_TEST);
    gl.depthMask(true);
    const shadows = this.#castShadows(opaque, camera);

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.BLEND);
    const { matrix, eye, isFlat } = camera;
    this.#lit.use({ camera: matrix, eye, isFlat, sun: SUN, ...shadows });
    this.#unlit.use({ camera: matrix, lift: LINE_LIFT });
    this.#strokes.use({
      camera: matrix,
      halfScreen: [gl.drawingBufferWidth / 2, gl.drawingBufferHeight / 2],
    });
    if (isFlat) {
      gl.disable(gl.DEPTH_TEST);
      for (const solid of solids) this.#drawFaces(solid);
    } else {
      for (const solid of opaque) this.#drawFaces(solid);
      gl.depthMask(false);
      this.#drawTranslucent(solids, eye);
    }
    for (const solid of solids) this.#drawLines(solid);
    for (const mark of marks) this.#drawMark(mark, isFlat, pixelRatio);
  }

  /** @param {Geometry} geometry */
  #onGpu(geometry) {
    const uploaded = this.#uploaded.get(geometry) ?? new GpuGeometry(this.#gl, geometry);
    this.#uploaded.set(geometry, uploaded);
    return uploaded;
  }

  /**
   * Fills the shadow map for what the camera sees, and gives the uniforms that read it.
   * @param {Solid[]} solids
   * @param {Camera} camera
   */
  #castShadows(solids, camera) {
    const gl = this.#gl;
    const triangles = solids.reduce((sum, { geometry }) => sum + geometry.triangles.length / 3, 0);
    if (camera.isFlat || triangles > MOST_SHADOWED_TRIANGLES)
      return { sunCamera: IDENTITY, shadowTexel: 0 };
    const reach = 0.7 * camera.pixelSize * Math.max(camera.width, camera.height);
    const right = normalized(cross([0, 0, 1], SUN));
    const sunCamera = multiply(
      orthographic(reach, reach, 6 * reach),
      viewMatrix(camera.target, [right, cross(SUN, right), SUN]),
    );
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowTarget);
    gl.viewport(0, 0, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#unlit.use({ camera: sunCamera, mapTop: 0, lift: 0 });
    for (const { geometry, model } of solids) {
      this.#unlit.use({ model });
      this.#onGpu(geometry).draw("triangles");
    }
    return { sunCamera, shadowTexel: (2 * reach) / SHADOW_MAP_SIZE };
  }

  /**
   * Planes from their outer side alone, then see-through solids from far to near.
   * @param {Solid[]} solids
   * @param {Vector} eye
   */
  #drawTranslucent(solids, eye) {
    const gl = this.#gl;
    gl.enable(gl.CULL_FACE);
    for (const solid of solids) if (solid.grid) this.#drawFaces(solid);
    gl.disable(gl.CULL_FACE);
    /** @param {Solid} solid */
    const distance = ({ model }) => norm(subtract(vectorAt(model, 12), eye));
    const translucent = solids.filter((solid) => solid.opacity < 1 && !solid.grid);
    for (const solid of translucent.sort((a, b) => distance(b) - distance(a)))
      this.#drawFaces(solid);
  }

  /** @param {Solid} solid */
  #drawFaces({
    geometry,
    model,
    color,
    opacity,
    scale,
    grid = [0, 0, 0, 0],
    isQuartered = false,
    tintsInside = false,
  }) {
    this.#lit.use({
      model,
      grid,
      isQuartered,
      tintsInside,
      ...paintUniforms(color, opacity, scale),
    });
    this.#onGpu(geometry).draw("triangles");
  }

  /** @param {Solid} solid */
  #drawLines({ geometry, model, color, opacity, scale, hasWires }) {
    const ink = scale ? [0.8, 0.85, 0.9] : color.map((channel) => 0.4 * channel);
    const strength = Math.sqrt(opacity);
    this.#unlit.use({ model, ...paintUniforms(ink, 0.7 * strength) });
    this.#onGpu(geometry).draw("outline");
    if (!hasWires) return;
    this.#unlit.use(paintUniforms(ink, (scale ? 0.12 : 0.25) * strength));
    this.#onGpu(geometry).draw("wires");
  }

  /** @param {Mark} mark @param {boolean} isFlat @param {number} pixelRatio */
  #drawMark(
    { shape, geometry, color, scale, model = IDENTITY, radius = 1, hiddenOpacity },
    isFlat,
    pixelRatio,
  ) {
    const gl = this.#gl;
    /** @param {number} opacity */
    const drawWith = (opacity) => {
      const program = shape === "triangles" ? this.#unlit : this.#strokes;
      program.use({ model, radius: radius * pixelRatio, ...paintUniforms(color, opacity, scale) });
      if (shape === "triangles") this.#onGpu(geometry).draw("triangles");
      else this.#onGpu(geometry).drawStrokes(shape === "dots" ? 1 : 2);
    };
    const throughSolids = isFlat ? 1 : hiddenOpacity;
    gl.disable(gl.DEPTH_TEST);
    if (throughSolids > 0) drawWith(throughSolids);
    gl.enable(gl.DEPTH_TEST);
    if (throughSolids < 1) drawWith(1);
  }
}

/** @param {Color} color @param {number} opacity @param {ColorScale} [scale] */
function paintUniforms(color, opacity, scale) {
  return {
    color: [...color, opacity],
    mapTop: scale?.top ?? 0,
    ...(scale && { mapStops: scale.stops }),
  };
}
