"""Fits friction to noisy positions of a sliding block, and plots the fit to fit.png."""

import matplotlib.pyplot as plt
import numpy as np

import osculate as osc

# Stands in for a tracker: three pushes of a block whose friction is 0.27, with 0.3 mm of noise.
rng, time, braking = np.random.default_rng(0), np.linspace(0, 0.6, 61), 0.27 * 9.81
recordings = []
for speed in [0.8, 1.1, 1.4]:
    moving = np.minimum(time, speed / braking)
    x = speed * moving - braking * moving**2 / 2
    recordings.append({"time": time, "x": x + rng.normal(0, 3e-4, time.size)})

scene = osc.Scene(0.6, time_step=1e-3, contact={"friction": 0.6})
scene.add_body("floor", osc.plane(), kind="static")
scene.add_body("block", osc.box([0.1, 0.1, 0.04]), mass=0.4, position=[0, 0, 0.02])

fitted = osc.calibrate(scene, "contact.friction", recordings)
print(fitted)

for comparison in fitted.comparisons:
    [plot] = comparison["plots"]
    [curve] = plot["curves"]
    [dots] = plt.plot(plot["x"], curve["measured"], ".", label=comparison["name"])
    plt.plot(plot["x"], curve["fitted"], color=dots.get_color())
plt.gca().set(xlabel="time (s)", ylabel="x (m)", title="Measured (dots) and fitted (lines)")
plt.legend()
plt.savefig("fit.png")
print(f"friction: {fitted['contact.friction']:.4f}")
