"""Run another program."""

import subprocess


def output_of(command: list[str]) -> str:
    """Raises RuntimeError, with the last line of its errors, if the program fails."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError((done.stderr.strip().splitlines() or ["no message"])[-1])
    return done.stdout
