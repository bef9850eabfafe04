"""Every public name. The package hands these out."""

from ._native import State
from .batch import Sweep, sweep
from .calibration import Fitted, calibrate, evaluate
from .checking import Checked, Finding, Probed, check, mend, probe
from .energy import Energy
from .errors import Error, InputError, OutputError, SceneWarning, SolverError
from .result import Result
from .rollout import Rollout
from .scene import Scene
from .shapes import box, capsule, convex, cylinder, ellipsoid, frustum, mesh, plane, sphere
from .simulation import Simulation
from .states import BodyState, Contacts, JointState, PatchPolygon, States

__all__ = [
    "BodyState",
    "Checked",
    "Contacts",
    "Energy",
    "Error",
    "Finding",
    "Fitted",
    "InputError",
    "JointState",
    "OutputError",
    "PatchPolygon",
    "Probed",
    "Result",
    "Rollout",
    "Scene",
    "SceneWarning",
    "Simulation",
    "SolverError",
    "State",
    "States",
    "Sweep",
    "box",
    "calibrate",
    "capsule",
    "check",
    "convex",
    "cylinder",
    "ellipsoid",
    "evaluate",
    "frustum",
    "mend",
    "mesh",
    "plane",
    "probe",
    "sphere",
    "sweep",
]
