// The page of `osculate check`: the findings, listed and marked on the geometry.
"use strict";

const MOST_WIRED_TRIANGLES = 20_000;
const MOST_OUTLINED_TRIANGLES = 3000;

/** A finding, with its marks. */
class Finding {
  /** @param {FindingData} data */
  constructor(data) {
    this.data = data;
    this.color = parseColor(SEVERITY_COLORS[data.severity]);
    const [points, edges, triangles] = [data.points, data.edges, data.triangles].map(unpackF32);
    this.bounds = new Bounds().add(points).add(edges).add(triangles);
    /** The coordinates of each point, edge and triangle. */
    this.places = [points, edges, triangles].flatMap((numbers, kind) => {
      const size = 3 * (kind + 1);
      return Array.from({ length: numbers.length / size }, (_, i) =>
        numbers.subarray(i * size, (i + 1) * size),
      );
    });
    const faces = new Geometry(triangles, countingUp(triangles.length / 3));
    // A triangle of no area shows only by its sides.
    const corners = triangles.length <= 9 * MOST_OUTLINED_TRIANGLES ? faces.wires() : [];
    const sides = new Float32Array(3 * corners.length).map(
      (_, i) => triangles[3 * corners[Math.floor(i / 3)] + (i % 3)],
    );
    /** @param {Float32Array} vertices */
    const loose = (vertices) => new Geometry(vertices, new Uint32Array());
    const paint = { color: this.color, hiddenOpacity: 0.3 };
    const pale = this.color.map((channel) => mix(channel, 1, 0.45));
    /** @type {Mark[]} */
    this.marks = [
      { shape: "triangles", geometry: faces, color: pale, hiddenOpacity: 0.15 },
      { shape: "segments", geometry: loose(sides), radius: 1, ...paint },
      { shape: "segments", geometry: loose(edges), radius: 2, ...paint },
      { shape: "dots", geometry: loose(points), radius: 5, ...paint, hiddenOpacity: 0.6 },
    ];
  }
}

class CheckPage {
  /** @type {Finding | null} */
  #chosen = null;
  /**
   * Which of its places is ringed.
   * @type {number | null}
   */
  #place = null;
  #placeButton = button("", "Go to the next place of this finding", () => this.#visitNextPlace());
  #findings;
  #entries;
  #posture;
  #scenery;
  #viewport;

  /** @param {CheckData} data */
  constructor(data) {
    const { frames } = new Recording(data.frames);
    this.#posture = frames[0];
    const scenery = (this.#scenery = new Scenery(data, frames));
    const triangles = scenery.bodies
      .flatMap((body) => body.parts)
      .reduce((sum, part) => sum + (part.geometry?.triangles.length ?? 0) / 3, 0);
    scenery.hasWires = data.bodies.length === 1 && triangles <= MOST_WIRED_TRIANGLES;
    scenery.showsCollision = scenery.tintsInside = true;
    const viewport = (this.#viewport = new Viewport(data, scenery.home));
    viewport.toolbar.append(
      button("Fit", "Show everything", () => this.#choose(null)),
      ...sceneryToggles(scenery, viewport),
      this.#placeButton,
    );
    viewport.compose = () => this.#compose();
    viewport.annotate = (pen) => this.#ringPlaces(pen);

    this.#findings = data.findings.map((finding) => new Finding(finding));
    this.#entries = this.#findings.map((finding) => this.#entry(finding));
    const count = this.#findings.length;
    const side = element(
      "aside",
      "side findings",
      element("h2", "", count === 1 ? "1 finding" : `${count || "No"} findings`),
    );
    for (const entry of this.#entries) side.append(entry);
    this.root = element("div", "workbench", element("section", "stage", viewport.root), side);
    this.#choose(null);
  }

  get #shown() {
    return this.#chosen ? [this.#chosen] : this.#findings;
  }

  /** @param {Finding} finding */
  #entry(finding) {
    const { severity, kind, subject, count, text, advice } = finding.data;
    const entry = button("", "", () => this.#choose(finding === this.#chosen ? null : finding));
    entry.className = "finding";
    entry.append(
      element(
        "span",
        "row",
        element("span", `badge ${severity}`, severity),
        element("b", "", kind.replace(/[_-]/g, " ")),
        element("span", "unit", subject),
      ),
      prose(text),
      prose(advice, "advice"),
    );
    const marked = finding.places.length;
    if (marked > 0 && marked < count)
      entry.append(element("span", "unit", `${marked} of ${count} are marked.`));
    return entry;
  }

  /** @param {Finding | null} finding */
  #choose(finding) {
    this.#chosen = finding;
    this.#place = null;
    this.#entries.forEach((entry, index) => setPressed(entry, this.#findings[index] === finding));
    this.#placeButton.hidden = !finding || finding.places.length === 0;
    this.#placeButton.textContent = "Next place";
    const bodies = new Bounds();
    for (const index of finding?.data.bodies ?? [])
      bodies.merge(this.#scenery.boundsOf(index, this.#posture));
    if (finding && !finding.bounds.isEmpty) this.#approach(finding.bounds, 0.25);
    else this.#viewport.frame(bodies.radius > 0 ? bodies : this.#scenery.home);
  }

  #visitNextPlace() {
    const places = this.#chosen?.places ?? [];
    this.#place = ((this.#place ?? -1) + 1) % places.length;
    this.#placeButton.textContent = `Place ${this.#place + 1} of ${places.length}`;
    this.#approach(new Bounds().add(places[this.#place]), 0.03);
  }

  /**
   * Goes to a place; on a lone mesh, from the outside.
   * @param {Bounds} place
   * @param {number} margin as a share of the scene
   */
  #approach(place, margin) {
    const { center, radius } = this.#scenery.home;
    const outwards = subtract(place.center, center);
    // Turning in a scene would often put the camera under its floor.
    if (this.#scenery.bodies.length === 1 && norm(outwards) > 0.2 * radius)
      this.#viewport.camera.lookFrom(addScaled(outwards, [0.1, -0.15, 0.1], norm(outwards)));
    this.#viewport.frame(place.grown(Math.max(margin * radius, 0.3 * place.radius)));
  }

  #compose() {
    // A finding with no place of its own marks its bodies whole. The first listed is on top.
    const shown = [...this.#shown].reverse();
    const unplaced = shown.filter(
      ({ bounds, data }) => bounds.isEmpty && (this.#chosen || data.severity !== "note"),
    );
    const tints = new Map(
      unplaced.flatMap(({ data, color }) =>
        data.bodies.map((index) => [index, color.map((c) => mix(c, 0.85, 0.5))]),
      ),
    );
    const { solids, marks } = this.#scenery.picture(this.#posture, { tints });
    return { solids, marks: marks.concat(shown.flatMap((finding) => finding.marks)) };
  }

  /**
   * Rings the place being visited, and findings too small to be seen.
   * @param {CanvasRenderingContext2D} pen
   */
  #ringPlaces(pen) {
    const { camera } = this.#viewport;
    const project = camera.projector();
    for (const { bounds, places, data } of this.#shown) {
      const ringed = this.#place === null ? bounds : new Bounds().add(places[this.#place]);
      const pixel = project(ringed.center);
      if (
        !pixel ||
        ringed.isEmpty ||
        (this.#place === null && ringed.radius > 8 * camera.pixelSize)
      )
        continue;
      pen.strokeStyle = SEVERITY_COLORS[data.severity];
      pen.lineWidth = 2;
      pen.beginPath();
      pen.arc(pixel[0], pixel[1], 15, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}
