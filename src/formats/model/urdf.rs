//! URDF: a tree of links, each placed by the joint to its parent.

use nalgebra::Vector3;
use rustc_hash::FxHashMap;

use super::frames::{Carrier, Frame, Scope, WORLD};
use super::geometry::color;
use super::reader::{Hinge, Reader, direction, given_mass, placement};
use super::xml::Element;
use super::{Axis, Collision, Link, Mass, Placement, Visual, drake};
use crate::dynamics::JointKind;
use crate::error::Result;

type Colors<'a> = FxHashMap<&'a str, [f64; 4]>;

fn pose(element: &Element) -> Result<Placement> {
    Ok(placement(
        element.numbers("xyz")?.unwrap_or_default(),
        element.numbers("rpy")?.unwrap_or_default(),
    ))
}

fn origin(owner: &Element) -> Result<Placement> {
    owner.find("origin").map_or(Ok(Placement::identity()), pose)
}

fn axis(joint: &Element, limited: bool) -> Result<Axis> {
    let mut axis =
        Axis { direction: direction(joint.find("axis"), "xyz", Vector3::x())?, ..Axis::default() };
    if let Some(limit) = joint.find("limit") {
        axis.effort = limit.bound("effort")?;
        limit.pass_over(&[
            "velocity",
            "acceleration",
            "deceleration",
            "jerk",
            "drake:acceleration",
        ]);
        axis.limits = match [limit.bound("lower")?, limit.bound("upper")?] {
            [None, None] => None,
            // That is how Bullet writes no limit.
            [Some(0.0), Some(-1.0)] => None,
            bounds => limited.then_some(bounds.map(Option::unwrap_or_default)),
        };
    }
    if let Some(dynamics) = joint.find("dynamics") {
        (axis.damping, axis.friction) = (dynamics.number("damping")?, dynamics.number("friction")?);
    }
    Ok(axis)
}

impl Reader<'_> {
    pub fn robot(&mut self, robot: &Element, scope: &Scope) -> Result<()> {
        robot.pass_over(&["version", "ros2_control", "sensor"]);
        let visuals = robot.all(&["link"]).flat_map(|link| link.all(&["visual"]));
        let materials =
            [robot].into_iter().chain(visuals).flat_map(|owner| owner.all(&["material"]));
        let colors = materials.filter_map(|material| {
            material.pass_over_all();
            Some((material.attribute("name")?, color(material.find("color")?, "rgba")?))
        });
        let (colors, first) = (colors.collect(), self.model.links.len());
        for link in robot.all(&["link"]) {
            self.urdf_link(link, scope, &colors)?;
        }
        for frame in robot.all(&["frame"]) {
            let (link, place) = (scope.name(frame.need_attribute("link")?), frame.place());
            let placed = Frame {
                place,
                relative_to: link.clone(),
                placement: pose(frame)?,
                carrier: Carrier::Frame(link),
            };
            self.frames.add(&scope.name(frame.need_attribute("name")?), placed)?;
        }
        let links = first..self.model.links.len();
        for joint in robot.all(&["joint", "drake:joint"]) {
            self.urdf_joint(joint, scope)?;
        }
        for link in links {
            let Link { name, place, .. } = &self.model.links[link];
            if name != WORLD && self.frames.get_mut(name, place)?.relative_to == scope.model {
                self.frames.get_mut(&scope.model, place)?.carrier = Carrier::Link(link);
                break;
            }
        }
        for actuator in robot.all(&["transmission"]).flat_map(|transmission| {
            transmission.pass_over(&["type", "joint", "mechanicalReduction", "hardwareInterface"]);
            transmission.all(&["actuator"])
        }) {
            actuator.pass_over(&["hardwareInterface", "mechanicalReduction", "drake:gear_ratio"]);
            actuator.pass_over_if("drake:rotor_inertia", 0.0);
        }
        for extra in robot.all(&["gazebo"]) {
            extra.pass_over(&["material", "visual", "sensor", "provideFeedback"]);
            let name = extra.attribute("reference").map(|name| scope.name(name));
            if let Some(link) =
                self.model.links.iter_mut().find(|link| Some(&link.name) == name.as_ref())
                && let Some(friction) = extra.number("mu1")?
            {
                link.collisions
                    .iter_mut()
                    .for_each(|collision| _ = collision.contact.friction.get_or_insert(friction));
                extra.pass_over_if("mu2", friction);
            }
        }
        self.read_filters(robot, scope)
    }

    fn urdf_link(&mut self, element: &Element, scope: &Scope, colors: &Colors) -> Result<()> {
        element.pass_over(&["type"]);
        let mass = match element.find("inertial") {
            Some(inertial) => given_mass(
                inertial,
                inertial.number("mass")?.unwrap_or(0.0),
                origin(inertial)?,
                0.0,
            )?,
            None => Mass::None,
        };
        let (name, deformable) =
            (scope.name(element.need_attribute("name")?), drake::deformable(element)?);
        let mut link = Link {
            name,
            place: element.place(),
            fixed: scope.fixed,
            group: scope.group.clone(),
            mass,
            deformable,
            ..Link::default()
        };
        for collision in element.all(&["collision"]) {
            collision.pass_over(&["material"]);
            let contact = drake::contact(collision)?;
            link.collisions.extend(
                self.solid(collision, origin(collision)?)?
                    .map(|solid| Collision { solid, contact }),
            );
        }
        for visual in element.all(&["visual"]) {
            let color = visual.find("material").and_then(|material| {
                let own = material.find("color").and_then(|own| color(own, "rgba"));
                own.or_else(|| colors.get(material.attribute("name")?).copied())
            });
            link.visuals
                .extend(self.visible(visual, origin(visual)?).map(|solid| Visual { solid, color }));
        }
        if link.name != WORLD || !link.collisions.is_empty() || !link.visuals.is_empty() {
            self.add_link(link, scope.model.clone(), Placement::identity())?;
        }
        Ok(())
    }

    fn urdf_joint(&mut self, joint: &Element, scope: &Scope) -> Result<()> {
        joint.pass_over(&["calibration", "safety_controller", "dont_collapse"]);
        let (name, place) = (scope.name(joint.need_attribute("name")?), joint.place());
        let [parent, child] = ["parent", "child"]
            .map(|end| Ok::<_, crate::Error>(scope.name(joint.need(end)?.need_attribute("link")?)));
        let (ends, kind) = ([parent?, child?], joint.need_attribute("type")?);
        // The world of a URDF file is its model's frame.
        let relative_to = if ends[0] == WORLD { scope.model.clone() } else { ends[0].clone() };
        let frame = Frame {
            place: place.clone(),
            relative_to,
            placement: origin(joint)?,
            carrier: Carrier::Frame(ends[1].clone()),
        };
        let frame = self.add_joint_frame(&name, frame)?;
        let from = &mut self.frames.get_mut(&ends[1], &place)?.relative_to;
        if std::mem::replace(from, frame.clone()) != scope.model {
            return Err(joint
                .fault(format!("gives `{}` a second parent, which URDF does not allow", ends[1])));
        }
        let hinge = |kind, axis| Hinge {
            name,
            place,
            kind,
            ends,
            axis_frame: frame.clone(),
            frame: frame.clone(),
            axis,
        };
        let hinge = match kind {
            "fixed" | "floating" => {
                joint.pass_over(&["axis", "limit", "dynamics"]);
                (kind == "fixed").then(|| hinge(JointKind::Fixed, Axis::default()))
            }
            "revolute" | "continuous" => {
                Some(hinge(JointKind::Revolute, axis(joint, kind == "revolute")?))
            }
            "prismatic" => Some(hinge(JointKind::Prismatic, axis(joint, true)?)),
            "ball" | "spherical" => Some(hinge(JointKind::Ball, axis(joint, true)?)),
            "planar" => {
                let direction = direction(joint.find("axis"), "xyz", Vector3::z())?;
                let dynamics = joint.find("dynamics");
                let damping = dynamics
                    .map_or(Ok(None), |dynamics| self.planar_damping(dynamics, "damping"))?;
                Some(hinge(JointKind::Planar, Axis { direction, damping, ..Axis::default() }))
            }
            "universal" => {
                let first = Axis { direction: Vector3::x(), ..axis(joint, true)? };
                let second = Axis { direction: Vector3::y(), ..first };
                return self.add_universal(
                    hinge(JointKind::Revolute, first),
                    second,
                    frame.clone(),
                );
            }
            _ => return Err(joint.fault(format!("has the type `{kind}`, which is not supported"))),
        };
        self.hinges.extend(hinge);
        Ok(())
    }

    /// The first of a planar joint's dampings, with a note if it has others that are not zero.
    pub fn planar_damping(&mut self, owner: &Element, key: &str) -> Result<Option<f64>> {
        let Some((owner, text)) = owner.word(key) else { return Ok(None) };
        let dampings = owner.parse_numbers(key, text, &[3, 1])?;
        if dampings.iter().any(|damping| *damping != 0.0) {
            self.note(owner, "a planar joint takes its first damping for both directions, and slows turning at the same rate".into());
        }
        Ok(Some(dampings[0]))
    }
}
