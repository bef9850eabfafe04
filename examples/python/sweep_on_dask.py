"""Maps where a pushed box slides and where it tips over, on a Dask cluster."""

import numpy as np
from distributed import Client

import osculate as osc


def main() -> None:
    """Prints the friction above which the box tips, which is its width over its height."""
    scene = osc.Scene(1, time_step=1e-3)
    scene.add_body("floor", osc.plane(), kind="static")
    scene.add_body("box", osc.box([0.1, 0.1, 0.2]), mass=1, position=[0, 0, 0.1])
    frictions, speeds = np.linspace(0.3, 0.7, 81), np.linspace(1, 4, 13)
    vary = {"contact.friction": frictions, "box.velocity.x": speeds}

    # For a cluster of your own, give its scheduler's address.
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:  # type: ignore[no-untyped-call]
        swept = osc.sweep(scene, vary, executor=client.get_executor())

    tipped = (swept["box"].position[:, 2] < 0.08).reshape(frictions.size, speeds.size)
    for speed, column in zip(speeds, tipped.T, strict=True):
        print(
            f"at {speed:.2f} m/s it tips from a friction of {frictions[column].min(initial=1):.3f}"
        )


if __name__ == "__main__":
    main()
