// The JSON that osculate puts in a page.

/** Little-endian numbers in base64. */
type PackedF32 = string;
type PackedU32 = string;
type PackedU16 = string;

type PageData = RunData | CheckData | ProbeData | CalibrateData;

interface CommonData {
  title: string;
  subtitle: string;
  units: UnitLabels;
  notes: string[];
  tables: TableData[];
}

type UnitLabels = Record<"length" | "time" | "force" | "torque" | "pressure" | "energy", string>;

interface TableData {
  title: string;
  header: string[];
  rows: string[][];
}

interface SceneData extends CommonData {
  dimension: 2 | 3;
  /** A mesh with no triangles is a set of points. */
  meshes: { positions: PackedF32; triangles: PackedU32 }[];
  bodies: BodyData[];
  /** At uneven times. */
  frames: FrameData[];
  energy_names: string[];
  failure: { message: string; bodies: number[] } | null;
}

interface BodyData {
  name: string;
  kind: "rigid" | "soft" | "static" | "scripted";
  parts: PartData[];
  skin: { triangles: PackedU32; vertices: number } | null;
}

interface PartData {
  /** Null for the half-space z ≤ 0 of the part's frame; in 2D, y ≤ 0. */
  mesh: number | null;
  origin: number[];
  /** Row-major. */
  rotation: number[];
  /** Red, green, blue and opacity, from 0 to 1. */
  color: number[] | null;
  visual: boolean;
}

interface FrameData {
  time: number;
  /** For each body: x y z qw qx qy qz. */
  poses: PackedF32;
  /** For each vertex of each skin: x y z in the world, and von Mises stress. */
  skins: PackedF32;
  /** For each pair: two bodies, the point, the force and torque on the first, the penetration. */
  contacts: PackedF32;
  /** For each vertex of each fan: x y z in the world, and pressure. */
  patches: PackedF32;
  /** The number of vertices in each fan of `patches`; 2 make a segment. */
  fans: PackedU16;
  energy: (number | null)[];
}

interface RunData extends SceneData {
  kind: "run";
}

interface CheckData extends SceneData {
  kind: "check";
  findings: FindingData[];
}

interface FindingData {
  kind: string;
  severity: "error" | "warning" | "note";
  subject: string;
  count: number;
  text: string;
  advice: string;
  bodies: number[];
  /** In the world: one, two and three points each. */
  points: PackedF32;
  edges: PackedF32;
  triangles: PackedF32;
}

interface ProbeData extends CommonData {
  kind: "probe";
  body: string;
  /** `at` is the body's origin in the picture's plane; `force` is a magnitude. */
  samples: { at: number[]; along: number; energy: number; force: number }[];
  axes: string[];
  others: GridData;
  /** The probed body's field, about its origin. */
  own: GridData;
}

interface GridData {
  width: number;
  height: number;
  min: number[];
  max: number[];
  /** Row-major from `min`; negative inside. */
  distance: PackedF32;
}

interface CalibrateData extends CommonData {
  kind: "calibrate";
  parameters: ParameterData[];
  /** Pairs of rollouts and cost. */
  descent: number[][];
  comparisons: { name: string; held_out: boolean; plots: ComparisonPlotData[] }[];
}

interface ParameterData {
  path: string;
  start: number;
  value: number;
  interval: number[] | null;
  undetermined: boolean;
}

interface ComparisonPlotData {
  title: string;
  x_label: string;
  y_label: string;
  x: number[];
  curves: { name: string; measured: (number | null)[]; fitted: (number | null)[] }[];
}
