//! From a scene's joints and attached vertices to a model's.

use super::source::Fault;
use super::topology::Topology;
use super::validate::{Checked, Range, Table, fault};
use super::values::Seeds;
use super::{Joint, Scene, Target};
use crate::dynamics::{
    BodyKind, BodyParameters, DriveParameters, JointKind, JointLayout, JointParameters, Layout,
    Motion, Parameters,
};
use crate::math::{DisjointSets, Quat, Real, Vec3};

/// The frame whose z is along an axis. For the world's z it is the world's.
fn frame_along<T: Real>(axis: Vec3<T>) -> Quat<T> {
    let (Vec3 { x, y, z }, zero) = (axis.unit(), T::zero());
    let turn = if z.value() > -0.5 { [z + 1.0, -y, x, zero] } else { [-y, -z + 1.0, zero, x] };
    Quat::from_array(turn).normalised()
}

impl Table<'_> {
    pub fn joint(&self, joint: &Joint, is_static: bool) -> Checked {
        let one_way = matches!(joint.kind, JointKind::Revolute | JointKind::Prismatic);
        if self.dimension == 2 && matches!(joint.kind, JointKind::Ball | JointKind::Planar) {
            return self
                .fault("type", "must be `fixed`, `revolute` or `prismatic` in 2 dimensions");
        }
        self.vector("anchor", &joint.anchor)?;
        if let Some(axis) = joint.axis.as_ref() {
            if self.dimension == 3 || joint.kind == JointKind::Prismatic {
                self.vector("axis", axis)?;
            } else if axis.as_slice() != [0.0, 0.0, 1.0] {
                return self.fault(
                    "axis",
                    "is z in 2 dimensions, unless the joint is prismatic: leave it out",
                );
            }
            if axis.as_slice().iter().all(|x| x.abs() < 1e-20) {
                return self.fault("axis", "is all zeros, which is no direction");
            }
        }
        self.number("damping", joint.damping, Range::AtLeast(0.0))?;
        self.number("friction", joint.friction, Range::AtLeast(0.0))?;
        self.number("start", joint.start, Range::Any)?;
        let given = [
            ("limits", joint.limits.is_some()),
            ("drive", joint.drive.is_some()),
            ("friction", joint.friction.is_some()),
            ("start", joint.start.is_some()),
        ];
        if let Some((key, _)) = given.iter().find(|(_, given)| *given && !one_way) {
            return self.fault(
                key,
                "is for a `revolute` or a `prismatic` joint; put several of those in a row",
            );
        }
        let [low, high] = joint.limits.unwrap_or([-1e20, 1e20]);
        [low, high].into_iter().try_for_each(|limit| self.number("limits", limit, Range::Any))?;
        let start = joint.start.unwrap_or(0.0);
        if !(low <= start && start <= high && low < high) {
            return self.fault(
                "limits",
                format!(
                    "must be [low, high] with low under high and around {start}, where the joint starts, but are [{low}, {high}]"
                ),
            );
        }
        let Some(drive) = &joint.drive else { return Ok(()) };
        self.number("drive.stiffness", drive.stiffness, Range::AtLeast(0.0))?;
        self.number("drive.damping", drive.damping, Range::AtLeast(0.0))?;
        self.number("drive.max_force", drive.max_force, Range::Positive)?;
        let targets = Seeds::plain(3, |seeds| seeds.targets(joint, &drive.target));
        if targets.is_empty() {
            return self.fault("drive.target", "is an empty list");
        }
        let unyielding = drive.is_exact() && drive.max_force.is_none();
        for (index, &(time, value)) in targets.iter().enumerate() {
            let key = if let Target::Path(_) = drive.target {
                format!("drive.target.{index}")
            } else {
                "drive.target".into()
            };
            self.number(&key, time, Range::Any).and(self.number(&key, value, Range::Any))?;
            if index > 0 && time <= targets[index - 1].0 {
                return self.fault(&key, "must come at a later time than the one before it");
            }
            if unyielding && !(low..=high).contains(&value) {
                return self.fault(
                    &key,
                    "is beyond the `limits`: give the drive a `stiffness` or a `max_force`",
                );
            }
        }
        let first = DriveParameters { targets, gains: None, max_force: None }.target(0.0).0;
        if unyielding && !is_static && (first - start).abs() > 1e-12 {
            return self.fault(
                "drive.target",
                format!("is {first} at time 0, but the joint starts at {start} and follows it exactly: start it at {start}, or give the drive a `stiffness`"),
            );
        }
        Ok(())
    }
}

impl<T: Real> Seeds<'_, T> {
    /// A joint's paths start with `joint` and its name, or with its name alone.
    fn joint_number(&mut self, joint: &Joint, keys: &[&str], value: T) -> T {
        let path = [&["joint", &joint.name], keys].concat();
        let value = (self.visit)(&path, value);
        if self.body_names.contains(joint.name.as_str()) {
            value
        } else {
            (self.visit)(&path[1..], value)
        }
    }

    fn joint_vector(
        &mut self,
        joint: &Joint,
        key: &str,
        given: Option<&super::Numbers>,
        default: Vec3<T>,
    ) -> Vec3<T> {
        Vec3::from_fn(|axis| {
            let value = given
                .and_then(|given| given.as_slice().get(axis))
                .map_or(default[axis], |x| T::of(*x));
            if axis < self.dimension {
                self.joint_number(joint, &[key, super::values::AXES[axis]], value)
            } else {
                value
            }
        })
    }

    fn targets(&mut self, joint: &Joint, target: &Target) -> Vec<(f64, T)> {
        match target {
            Target::Constant(value) => {
                vec![(0.0, self.joint_number(joint, &["drive", "target"], T::of(*value)))]
            }
            Target::Path(path) => {
                let keys = path.iter().enumerate().map(|(index, key)| {
                    (
                        key.time,
                        self.joint_number(
                            joint,
                            &["drive", "target", &index.to_string(), "value"],
                            T::of(key.value),
                        ),
                    )
                });
                keys.collect()
            }
        }
    }

    /// `poses` has each body's centre of mass and orientation, and `origin` the child's frame's.
    fn joint(
        &mut self,
        joint: &Joint,
        poses: [(Vec3<T>, Quat<T>); 2],
        origin: Vec3<T>,
    ) -> JointParameters<T> {
        let anchor = self.joint_vector(joint, "anchor", joint.anchor.as_ref(), origin);
        let frame = frame_along(match (self.dimension, joint.kind) {
            (2, JointKind::Prismatic) => {
                self.joint_vector(joint, "axis", joint.axis.as_ref(), Vec3::axis(0))
            }
            (2, _) => Vec3::axis(2),
            _ => self.joint_vector(joint, "axis", joint.axis.as_ref(), Vec3::axis(2)),
        });
        let start = joint
            .start
            .map_or(T::zero(), |start| self.joint_number(joint, &["start"], T::of(start)));
        let drive = joint.drive.as_ref().map(|drive| {
            let mut targets = self.targets(joint, &drive.target);
            targets.iter_mut().for_each(|(_, target)| *target -= start);
            let mut number = |key, value: Option<f64>| {
                self.joint_number(joint, &["drive", key], T::of(value.unwrap_or(0.0)))
            };
            let gains = (!drive.is_exact())
                .then(|| [number("stiffness", drive.stiffness), number("damping", drive.damping)]);
            DriveParameters {
                targets,
                gains,
                max_force: drive.max_force.map(|most| number("max_force", Some(most))),
            }
        });
        let mut number = |keys: &[&str], value: f64| self.joint_number(joint, keys, T::of(value));
        JointParameters {
            frames: poses.map(|(_, orientation)| orientation.inverse() * frame),
            arms: poses.map(|(centre, _)| frame.inverse().rotate(anchor - centre)),
            damping: number(&["damping"], joint.damping.unwrap_or(0.0)),
            limits: joint.limits.map(|[low, high]| {
                [number(&["limits", "0"], low) - start, number(&["limits", "1"], high) - start]
            }),
            friction: joint.friction.map(|friction| number(&["friction"], friction)),
            start,
            drive,
            stiffness: None,
        }
    }
}

impl Scene {
    /// The parent, unless it is the world, and the child of each joint.
    pub(super) fn jointed_bodies(
        &self,
        find: impl Fn(&str, String) -> Checked<usize>,
    ) -> Checked<Vec<[Option<usize>; 2]>> {
        let has_world = self.bodies.iter().any(|body| body.name == "world");
        let ends = self.joints.iter().enumerate().map(|(index, joint)| {
            let end = |key: &str, name: &str| {
                let place = format!("joint.{index}.{key}");
                let hint = if key == "parent" { " (The ground is `world`.)" } else { "" };
                match name {
                    "world" if !has_world && key == "parent" => Ok(None),
                    "world" if !has_world => fault(place, "cannot be the world: make that the `parent`"),
                    _ => match find(name, place.clone()).map_err(|fault| Fault { cause: fault.cause + hint, ..fault })? {
                        body if self.bodies[body].kind == BodyKind::Soft => {
                            fault(place, format!("is the soft body `{name}`: hold its vertices with `attach` or `pin` instead"))
                        }
                        body => Ok(Some(body)),
                    },
                }
            };
            let ends = [end("parent", &joint.parent)?, end("child", &joint.child)?];
            if ends[0] == ends[1] || !ends.iter().flatten().any(|&body| self.bodies[body].kind.is_dynamic()) {
                return fault(format!("joint.{index}"), "must join two different bodies, at least one of them rigid");
            }
            Ok(ends)
        });
        ends.collect()
    }

    /// Visits each attached vertex: its body, the number of its `attach`, what it is attached to, and the vertex.
    fn for_each_attached<T: Real>(
        &self,
        topology: &Topology,
        start: &Motion<T>,
        mut visit: impl FnMut(usize, usize, usize, usize),
    ) {
        for (body, form) in topology.forms.iter().enumerate() {
            for (number, (attach, &to)) in
                self.bodies[body].attach.iter().zip(&form.attached_to).enumerate()
            {
                attach
                    .held(&start.positions[form.nodes.clone()])
                    .for_each(|vertex| visit(body, number, to, vertex));
            }
        }
    }

    /// Of the joints, and then of the attached vertices.
    pub(super) fn joint_parameters<T: Real>(
        &self,
        topology: &Topology,
        bodies: &[BodyParameters<T>],
        start: &Motion<T>,
        seeds: &mut Seeds<T>,
    ) -> Vec<JointParameters<T>> {
        let pose = |body: usize| {
            (start.positions[topology.forms[body].nodes.start], start.orientations[body])
        };
        let joints = self.joints.iter().zip(&topology.joints).map(|(joint, ends)| {
            let origin = ends[1].map_or(Vec3::zero(), |child| bodies[child].origin);
            seeds.joint(
                joint,
                ends.map(|body| body.map_or((Vec3::zero(), Quat::identity()), pose)),
                origin,
            )
        });
        let mut joints: Vec<_> = joints.collect();
        self.for_each_attached(topology, start, |body, number, to, vertex| {
            let ((centre, orientation), soft) = (pose(to), &self.bodies[body]);
            let arm = start.positions[topology.forms[body].nodes.start + vertex] - centre;
            let stiffness = soft.attach[number].stiffness.map(|k| {
                seeds.number(&[&soft.name, "attach", &number.to_string()], "stiffness", k)
            });
            let (frames, arms) = ([orientation.inverse(), Quat::identity()], [arm, Vec3::zero()]);
            joints.push(JointParameters {
                frames,
                arms,
                damping: T::zero(),
                limits: None,
                friction: None,
                start: T::zero(),
                drive: None,
                stiffness,
            });
        });
        joints
    }

    pub(super) fn joint_layouts(
        &self,
        topology: &Topology,
        bodies: &[Layout],
        parameters: &Parameters<f64>,
    ) -> Checked<Vec<JointLayout>> {
        let layout = |name: &str, kind, bodies, vertex| JointLayout {
            name: name.into(),
            kind,
            bodies,
            vertex,
            damped: false,
            mass: 0.0,
            looped: false,
            length: 0.0,
        };
        let named = self.joints.iter().zip(&topology.joints);
        let mut joints: Vec<_> =
            named.map(|(joint, ends)| layout(&joint.name, joint.kind, *ends, None)).collect();
        let mut used = Vec::new();
        self.for_each_attached(topology, &parameters.start, |body, number, to, vertex| {
            joints.push(layout("", JointKind::Ball, [Some(to), Some(body)], Some(vertex as u32)));
            used.push((body, number));
        });
        for (index, body) in self.bodies.iter().enumerate() {
            if let Some(number) =
                (0..body.attach.len()).find(|number| used.binary_search(&(index, *number)).is_err())
            {
                return fault(format!("body.{index}.attach.{number}"), super::soft::HOLDS_NOTHING);
            }
        }

        // A mechanism is the dynamic bodies that joints connect. All others count as one, the ground.
        let dynamic = |body: Option<usize>| body.filter(|&body| bodies[body].kind.is_dynamic());
        let mut sets = DisjointSets::new(bodies.len());
        for joint in &joints {
            if let [Some(a), Some(b)] = joint.bodies.map(dynamic) {
                sets.join(a, b);
            }
        }
        // Of each: its mass, its bodies less its joints, and whether it is on the ground.
        let mut mechanisms = vec![(0.0, 0, false); bodies.len()];
        for (body, values) in parameters.bodies.iter().enumerate() {
            let mechanism = &mut mechanisms[sets.root(body)];
            (mechanism.0, mechanism.1) =
                (mechanism.0 + values.mass, mechanism.1 + i64::from(values.soft.is_none()));
        }
        let mut root = |joint: &JointLayout| {
            joint.bodies.into_iter().find_map(dynamic).map_or(0, |body| sets.root(body))
        };
        for joint in joints.iter().filter(|joint| joint.vertex.is_none()) {
            let mechanism = &mut mechanisms[root(joint)];
            (mechanism.1, mechanism.2) =
                (mechanism.1 - 1, mechanism.2 || joint.bodies.map(dynamic).contains(&None));
        }
        for (joint, values) in joints.iter_mut().zip(&parameters.joints) {
            let (mass, spare, grounded) = mechanisms[root(joint)];
            (joint.mass, joint.looped) = (mass, spare + i64::from(grounded) < 1);
            joint.damped = values.damping > 0.0;
            let sides = joint
                .bodies
                .into_iter()
                .zip(values.arms)
                .filter_map(|(body, arm)| Some((&bodies[dynamic(body)?], arm)));
            joint.length = sides.map(|(body, arm)| arm.norm().max(body.size())).fold(0.0, f64::max);
        }
        Ok(joints)
    }
}
