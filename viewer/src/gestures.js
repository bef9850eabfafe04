// Steering a camera by mouse and touch.
"use strict";

/** @param {HTMLElement} surface @param {Camera} camera @param {() => void} onMove */
function steerByGestures(surface, camera, onMove) {
  /**
   * The last place of each pointer that is down.
   * @type {Map<number, number[]>}
   */
  const pointers = new Map();

  surface.addEventListener("contextmenu", (event) => event.preventDefault());
  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  });
  surface.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  surface.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const now = [event.offsetX, event.offsetY];
    const [across, down] = [now[0] - last[0], now[1] - last[1]];
    pointers.set(event.pointerId, now);
    const otherFinger = [...pointers.values()].find((place) => place !== now);
    if (otherFinger) {
      const [was, is] = [last, now].map(
        ([x, y]) => Math.hypot(x - otherFinger[0], y - otherFinger[1]) || 1,
      );
      camera.pan(across / 2, down / 2);
      camera.zoom(was / is, [mix(now[0], otherFinger[0], 0.5), mix(now[1], otherFinger[1], 0.5)]);
    } else if (camera.isFlat || event.shiftKey || event.buttons !== 1) {
      camera.pan(across, down);
    } else {
      camera.orbit(across, down);
    }
    onMove();
  });
  surface.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels =
      event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
    camera.zoom(Math.exp(clamp(pixels / (event.ctrlKey ? 100 : 600), -0.5, 0.5)), [
      event.offsetX,
      event.offsetY,
    ]);
    onMove();
  });
}
