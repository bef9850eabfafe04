// The time cursor, and the bar that plays, pauses and scrubs it.
"use strict";

const SPEEDS = [0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 10];
const SECONDS_IN = new Map(Object.entries({ min: 60, ms: 1e-3, us: 1e-6, µs: 1e-6 }));
/** A shorter run starts in slow motion. */
const SHORTEST_PLAYBACK_SECONDS = 1;

class Player {
  /** The time shown. It lies between frames only while playing. */
  time;
  #isPlaying = false;
  #request = 0;
  #playButton = button("", "Play or pause (space)", () => this.#setPlaying(!this.#isPlaying));
  #readout = element("output", "clock");
  #scrubber;
  #speed;
  #times;
  #unit;
  #onChange;

  /** @param {number[]} times of the frames @param {string} unit @param {() => void} onChange */
  constructor(times, unit, onChange) {
    this.#times = times;
    this.#unit = unit;
    this.#onChange = onChange;
    this.time = times[0];
    const seconds = (this.#end - times[0]) * this.#secondsPerUnit;
    this.#speed = SPEEDS[indexAtOrBefore(SPEEDS, Math.min(seconds / SHORTEST_PLAYBACK_SECONDS, 1))];
    const names = SPEEDS.map((speed) => `${speed}×`);
    const speeds = menu("Speed", names, (index) => (this.#speed = SPEEDS[index]));
    speeds.selectedIndex = SPEEDS.indexOf(this.#speed);
    this.#scrubber = slider("Time", times[0], this.#end, times[0], (time) => this.seek(time));
    this.#playButton.className = "play";
    this.#playButton.ariaLabel = "Play";
    this.root = element("div", "player", this.#playButton, this.#scrubber, this.#readout, speeds);
    this.root.hidden = times.length < 2;
    document.addEventListener("keydown", (event) => this.#obey(event));
  }

  /** The frame nearest to the time shown. */
  get frame() {
    return nearestIndex(this.#times, this.time);
  }

  /**
   * Pauses at the frame nearest to a time.
   * @param {number} time
   */
  seek(time) {
    this.time = time;
    this.#setPlaying(false);
  }

  get #end() {
    return this.#times[this.#times.length - 1];
  }

  get #secondsPerUnit() {
    return SECONDS_IN.get(this.#unit) ?? 1;
  }

  /** @param {boolean} isPlaying */
  #setPlaying(isPlaying) {
    this.#isPlaying = isPlaying;
    this.#playButton.ariaLabel = isPlaying ? "Pause" : "Play";
    cancelAnimationFrame(this.#request);
    if (!isPlaying) return this.#show(this.#times[this.frame]);
    if (this.time >= this.#end) this.#show(this.#times[0]);
    this.#request = requestAnimationFrame((now) => this.#advance(now, now));
  }

  /** @param {number} before @param {number} now in milliseconds */
  #advance(before, now) {
    // A hidden tab gets no frames, and should go on from where it was.
    const seconds = Math.min((now - before) / 1000, 0.25);
    const time = this.time + (seconds * this.#speed) / this.#secondsPerUnit;
    if (time >= this.#end) return this.seek(this.#end);
    this.#show(time);
    this.#request = requestAnimationFrame((next) => this.#advance(now, next));
  }

  /** @param {number} time */
  #show(time) {
    this.time = time;
    this.#scrubber.valueAsNumber = time;
    const decimals = clamp(4 - Math.floor(Math.log10(this.#end || 1)), 0, 12);
    setText(this.#readout, `${time.toFixed(decimals)} ${this.#unit}`);
    this.#onChange();
  }

  /** @param {KeyboardEvent} event */
  #obey(event) {
    const { key, target } = event;
    const isForControl =
      target instanceof HTMLSelectElement ||
      (key === " "
        ? target instanceof HTMLButtonElement
        : target instanceof HTMLInputElement && target !== this.#scrubber);
    if (isForControl || event.altKey || event.ctrlKey || event.metaKey) return;
    const step =
      (key === "ArrowLeft" ? -1 : key === "ArrowRight" ? 1 : 0) * (event.shiftKey ? 10 : 1);
    if (key === " ") this.#setPlaying(!this.#isPlaying);
    else if (step !== 0)
      this.seek(this.#times[clamp(this.frame + step, 0, this.#times.length - 1)]);
    else return;
    event.preventDefault();
  }
}
