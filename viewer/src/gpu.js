// Programs and buffers of WebGL 2.
"use strict";

class ShaderProgram {
  #gl;
  #program;
  /** @type {Map<string, {type: number, location: WebGLUniformLocation | null}>} */
  #uniforms = new Map();

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string} vertexSource
   * @param {string} fragmentSource
   */
  constructor(gl, vertexSource, fragmentSource) {
    this.#gl = gl;
    const program = (this.#program = gl.createProgram());
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, stage) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(type));
      gl.shaderSource(shader, GLSL_HEADER + [vertexSource, fragmentSource][stage]);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS))
        throw new Error(String(gl.getShaderInfoLog(shader)));
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS))
      throw new Error(String(gl.getProgramInfoLog(program)));
    for (let i = 0; i < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); i++) {
      const { name, type } = /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(program, i));
      this.#uniforms.set(name.replace("[0]", ""), {
        type,
        location: gl.getUniformLocation(program, name),
      });
    }
  }

  /**
   * Makes this the current program and sets uniforms.
   * @param {Record<string, number | boolean | number[]>} values
   */
  use(values) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    for (const [name, value] of Object.entries(values)) {
      const uniform = this.#uniforms.get(name);
      if (!uniform) continue;
      const { type, location } = uniform;
      if (!Array.isArray(value)) gl.uniform1f(location, Number(value));
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(location, value);
      else if (type === gl.FLOAT_VEC3) gl.uniform3fv(location, value);
      else if (type === gl.FLOAT_VEC4) gl.uniform4fv(location, value);
      else gl.uniformMatrix4fv(location, false, value);
    }
  }
}

/** The copy of a geometry on the GPU. Each list is sent when it is first drawn. */
class GpuGeometry {
  #gl;
  #geometry;
  /** @type {Map<string, {buffer: WebGLBuffer, source: unknown, length: number}>} */
  #buffers = new Map();

  /** @param {WebGL2RenderingContext} gl @param {Geometry} geometry */
  constructor(gl, geometry) {
    this.#gl = gl;
    this.#geometry = geometry;
  }

  /** @param {"triangles" | "outline" | "wires"} list */
  draw(list) {
    const gl = this.#gl;
    const geometry = this.#geometry;
    const { vertices, normals, stride } = geometry;
    const source = list === "outline" ? geometry.outline : geometry.triangles;
    if (source.length === 0) return;
    this.#bind("vertices", gl.ARRAY_BUFFER, vertices);
    this.#pointAttribute(0, stride, 0, 0, 0);
    if (normals) {
      this.#bind("normals", gl.ARRAY_BUFFER, normals);
      this.#pointAttribute(1, 3, 0, 0, 0);
    } else {
      gl.disableVertexAttribArray(1);
    }
    const length = this.#bind(list, gl.ELEMENT_ARRAY_BUFFER, source, () =>
      list === "wires" ? geometry.wires() : source,
    );
    gl.drawElements(list === "triangles" ? gl.TRIANGLES : gl.LINES, length, gl.UNSIGNED_INT, 0);
  }

  /**
   * Draws the vertices as dots, or two by two as segments.
   * @param {1 | 2} verticesEach
   */
  drawStrokes(verticesEach) {
    const gl = this.#gl;
    const { vertices, stride } = this.#geometry;
    if (vertices.length === 0) return;
    this.#bind("vertices", gl.ARRAY_BUFFER, vertices);
    this.#pointAttribute(0, stride, stride * verticesEach, 0, 1);
    this.#pointAttribute(1, stride, stride * verticesEach, stride * (verticesEach - 1), 1);
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, vertices.length / (stride * verticesEach));
  }

  /**
   * Binds a buffer, fills it if `source` is another array than last time, and gives its length.
   * @param {string} name
   * @param {number} target
   * @param {Float32Array | Uint32Array} source
   */
  #bind(name, target, source, contents = () => source) {
    const gl = this.#gl;
    const entry = this.#buffers.get(name) ?? { buffer: gl.createBuffer(), source: null, length: 0 };
    gl.bindBuffer(target, entry.buffer);
    if (entry.source !== source) {
      const numbers = contents();
      gl.bufferData(target, numbers, entry.source ? gl.DYNAMIC_DRAW : gl.STATIC_DRAW);
      this.#buffers.set(name, Object.assign(entry, { source, length: numbers.length }));
    }
    return entry.length;
  }

  /**
   * @param {number} index
   * @param {number} size
   * @param {number} stride
   * @param {number} offset in numbers
   * @param {number} divisor
   */
  #pointAttribute(index, size, stride, offset, divisor) {
    const gl = this.#gl;
    gl.enableVertexAttribArray(index);
    gl.vertexAttribPointer(index, size, gl.FLOAT, false, 4 * stride, 4 * offset);
    gl.vertexAttribDivisor(index, divisor);
  }
}
