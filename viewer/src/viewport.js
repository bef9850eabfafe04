// The view of a scene: its canvases, its camera, and redrawing when something has changed.
"use strict";

class Viewport {
  toolbar = element("div", "toolbar");
  /**
   * What to draw.
   * @type {() => Picture}
   */
  compose = () => ({ solids: [], marks: [] });
  /**
   * Draws over it.
   * @type {(pen: CanvasRenderingContext2D) => void}
   */
  annotate = () => {};

  #canvas = element("canvas", "scene");
  #overlay = element("canvas", "overlay");
  #apology = element("p", "apology");
  /** @type {Renderer | null} */
  #renderer = null;
  /**
   * Kept in view as the window changes, until the user moves the camera.
   * @type {Bounds | null}
   */
  #framed;
  #isStale = false;
  #lengthUnit;

  /** @param {SceneData} data @param {Bounds} home what the camera shows at first */
  constructor(data, home) {
    this.camera = new Camera(data.dimension, home);
    this.#framed = home;
    this.#lengthUnit = data.units.length;
    this.root = element(
      "div",
      "viewport",
      this.#canvas,
      this.#overlay,
      this.#apology,
      this.toolbar,
    );
    this.#startRenderer();
    // A browser takes the context away when too many pages want one, as in a long notebook.
    this.#canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault();
      this.#renderer = null;
      this.#apology.textContent =
        "The browser has taken this view's graphics away. Reload the page to see it.";
    });
    this.#canvas.addEventListener("webglcontextrestored", () => this.#startRenderer());
    steerByGestures(this.#overlay, this.camera, () => {
      this.#framed = null;
      this.redraw();
    });
    new ResizeObserver(() => this.redraw()).observe(this.root);
  }

  /** @param {Bounds} bounds */
  frame(bounds) {
    if (bounds.radius === 0) return;
    this.#framed = bounds;
    this.redraw();
  }

  /**
   * Moves the camera along with something.
   * @param {Vector} shift
   */
  carry(shift) {
    if (!Number.isFinite(norm(shift))) return;
    this.camera.target = addScaled(this.camera.target, shift, 1);
    this.#framed = this.#framed?.moved([...IDENTITY.slice(0, 12), ...shift, 1]) ?? null;
  }

  /** Draws before the screen's next refresh, once however often it is asked. */
  redraw() {
    if (this.#isStale) return;
    this.#isStale = true;
    requestAnimationFrame(() => this.#draw());
  }

  #startRenderer() {
    const gl = this.#canvas.getContext("webgl2");
    this.#renderer = gl && new Renderer(gl);
    this.#apology.textContent = gl
      ? ""
      : "This view needs WebGL 2, which the browser does not offer.";
    this.redraw();
  }

  #draw() {
    this.#isStale = false;
    const { camera } = this;
    camera.width = Math.max(this.root.clientWidth, 1);
    camera.height = Math.max(this.root.clientHeight, 1);
    const picture = this.compose();
    if (this.#framed) camera.fit(this.#framed);
    const pen = freshPen(this.#overlay);
    if (!this.#renderer) return;
    this.#renderer.draw(picture, camera, matchScreenPixels(this.#canvas));
    this.annotate(pen);
    drawBearings(pen, camera, this.#lengthUnit);
  }
}
