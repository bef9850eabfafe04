// The page of `osculate run`: playback beside plots that share its time.
"use strict";

const MOST_FLAGS = 12;
/** Stress is concentrated at a few vertices, which would leave all others in one colour. */
const STRESS_COVERAGE = 0.97;

class RunPage {
  /**
   * The body that the camera follows, and whose contacts are shown.
   * @type {number | null}
   */
  #focus = null;
  /** Where that body was last drawn. */
  #focusCenter = [0, 0, 0];
  #patches = new PatchMarks();
  #data;
  #recording;
  #scenery;
  #viewport;
  #player;
  #plots;
  #arrows;
  #pressureKey;
  #stressKey;

  /** @param {RunData} data */
  constructor(data) {
    this.#data = data;
    const { times, frames } = (this.#recording = new Recording(data.frames));
    this.#scenery = new Scenery(data, frames);
    const viewport = (this.#viewport = new Viewport(data, this.#scenery.home));
    const redraw = () => viewport.redraw();
    this.#player = new Player(times, data.units.time, () => {
      for (const plot of this.#plots) plot.setCursor(this.#player.frame);
      redraw();
    });
    this.#plots = this.#makePlots();
    this.#arrows = forceAndTorqueArrows(this.#recording, this.#scenery, data.units, redraw);
    this.#pressureKey = this.#makeKey("patches", {
      name: "Pressure",
      map: PRESSURE_MAP,
      coverage: 1,
      spansRun: false,
    });
    this.#stressKey = this.#makeKey("skins", {
      name: "Stress",
      map: STRESS_MAP,
      coverage: STRESS_COVERAGE,
      spansRun: true,
    });
    const keys = element("div", "keys");
    for (const key of [this.#pressureKey, this.#stressKey, ...this.#arrows]) {
      if (key) keys.append(key.root);
    }
    viewport.toolbar.append(
      menu("Follow a body", ["All bodies", ...data.bodies.map((body) => body.name)], (index) =>
        this.#setFocus(index > 0 ? index - 1 : null),
      ),
      button("Fit", "Show the whole motion", () => this.#fit()),
      button("Close up", "Show the moving bodies where they are now", () =>
        viewport.frame(this.#scenery.movingBounds(this.#posture)),
      ),
      ...sceneryToggles(this.#scenery, viewport),
    );
    viewport.compose = () => this.#compose();
    viewport.annotate = (pen) => this.#annotate(pen);

    const stage = element("section", "stage", viewport.root, keys, this.#player.root);
    if (data.failure) stage.prepend(this.#failureBanner(data.failure));
    const side = element("aside", "side plots", ...this.#plots.map((plot) => plot.root));
    this.root = element("div", "workbench", stage, side);
    this.#player.seek(times[data.failure ? times.length - 1 : 0]);
  }

  get #posture() {
    return this.#recording.postureAt(this.#player.time);
  }

  #makePlots() {
    const { units, bodies } = this.#data;
    const { force, penetration } = contactCurves(this.#recording, bodies, null);
    const shared = {
      x: this.#recording.times,
      xLabel: `time (${units.time})`,
      onSeek: (/** @type {number} */ time) => this.#player.seek(time),
    };
    return linkedPlots([
      { ...shared, title: "Force", yLabel: units.force, curves: force, logarithmic: false },
      {
        ...shared,
        title: "Penetration",
        yLabel: units.length,
        curves: penetration,
        logarithmic: false,
      },
      { ...shared, title: "Energy", yLabel: units.energy, curves: energyCurves(this.#data) },
    ]);
  }

  /**
   * The legend of the values that some vertices carry, if the run has any.
   * @param {"patches" | "skins"} vertices
   * @param {Omit<ColorKeyOptions, "unit">} options
   */
  #makeKey(vertices, options) {
    const frames = this.#recording.frames.map((frame) => frame[vertices]);
    if (frames.every((frame) => frame.length === 0)) return null;
    const unit = this.#data.units.pressure;
    return new ColorKey(frames, { ...options, unit }, () => this.#viewport.redraw());
  }

  /** @param {NonNullable<RunData["failure"]>} failure */
  #failureBanner({ message, bodies }) {
    const banner = element("div", "failure", element("b", "", "The run failed. "), prose(message));
    banner.setAttribute("role", "alert");
    for (const index of bodies)
      banner.append(" ", element("span", "badge error", this.#data.bodies[index].name));
    return banner;
  }

  /** @param {number | null} focus */
  #setFocus(focus) {
    this.#focus = focus;
    const { force, penetration } = contactCurves(this.#recording, this.#data.bodies, focus);
    this.#plots[0].setCurves(force);
    this.#plots[1].setCurves(penetration);
    this.#fit();
  }

  #fit() {
    const body =
      this.#focus === null ? new Bounds() : this.#scenery.boundsOf(this.#focus, this.#posture);
    this.#focusCenter = body.center;
    this.#viewport.frame(body.radius > 0 ? body.grown(0.3 * body.radius) : this.#scenery.home);
  }

  #compose() {
    const [posture, frame, focus] = [this.#posture, this.#player.frame, this.#focus];
    if (focus !== null) {
      const { center } = this.#scenery.boundsOf(focus, posture);
      this.#viewport.carry(subtract(center, this.#focusCenter));
      this.#focusCenter = center;
    }
    const tints = new Map(this.#data.failure?.bodies.map((index) => [index, FAULT_COLOR]));
    const picture = this.#scenery.picture(posture, {
      tints,
      focus,
      stress: this.#stressKey?.scaleAt(frame),
    });
    const pressure = this.#pressureKey?.scaleAt(frame);
    if (pressure) picture.marks.push(...this.#patches.of(this.#recording.frames[frame], pressure));
    return picture;
  }

  /** @param {CanvasRenderingContext2D} pen */
  #annotate(pen) {
    const { camera } = this.#viewport;
    const { bodies } = this.#scenery;
    const { contacts } = this.#recording.frames[this.#player.frame];
    for (const arrows of [...this.#arrows].reverse())
      arrows.draw(pen, camera, contacts, bodies, this.#focus);
    const project = camera.projector();
    for (const index of this.#data.failure?.bodies.slice(0, MOST_FLAGS) ?? []) {
      const bounds = this.#scenery.boundsOf(index, this.#posture);
      const pixel = bounds.isEmpty ? null : project(bounds.center);
      if (pixel) drawFlag(pen, pixel, bodies[index].name, SEVERITY_COLORS.error);
    }
  }
}
