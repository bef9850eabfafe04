//! SDFormat: models in models, whose poses may be given in any named frame.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use super::frames::{Carrier, Frame, Scope, WORLD};
use super::geometry::color;
use super::reader::{Foreign, Hinge, Reader, TOP, direction, given_mass, placement};
use super::resources::locate;
use super::xml::{Element, UNLIMITED};
use super::{Axis, Collision, Contact, Link, Mass, Placement, Visual, drake};
use crate::dynamics::JointKind;
use crate::error::Result;

/// What changes no motion, wherever it stands.
const IDLE: [&str; 16] = [
    "sensor",
    "light",
    "gui",
    "scene",
    "atmosphere",
    "magnetic_field",
    "spherical_coordinates",
    "audio_sink",
    "audio_source",
    "battery",
    "projector",
    "particle_emitter",
    "allow_auto_disable",
    "enable_wind",
    "must_be_base_link",
    "physics",
];

/// An element's `<pose>`, and the frame that it is in if it names one.
fn pose(owner: &Element, scope: &Scope) -> Result<(Option<String>, Placement)> {
    let Some(pose) = owner.find("pose") else { return Ok((None, Placement::identity())) };
    let frame =
        pose.attribute("relative_to").or(pose.attribute("frame")).map(|name| scope.name(name));
    let count = match pose.attribute("rotation_format") {
        None | Some("euler_rpy") => 6,
        Some("quat_xyzw") => 7,
        Some(other) => {
            return Err(pose.fault(format!("has the unknown `rotation_format` `{other}`")));
        }
    };
    let unit = if pose.flag("degrees")? == Some(true) { 1f64.to_radians() } else { 1.0 };
    let placed = match pose.parse_numbers("pose", pose.content(), &[count, 0])?[..] {
        [x, y, z, roll, pitch, yaw] => {
            placement([x, y, z], [roll, pitch, yaw].map(|angle| angle * unit))
        }
        [x, y, z, i, j, k, w] => {
            let turn = UnitQuaternion::try_new(Quaternion::new(w, i, j, k), 1e-12);
            Placement::from_parts(
                [x, y, z].into(),
                turn.ok_or_else(|| pose.fault("has a quaternion of zeros"))?,
            )
        }
        _ => Placement::identity(),
    };
    Ok((frame, placed))
}

/// A collision's contact values: Drake's, and otherwise ODE's friction.
fn contact(collision: &Element) -> Result<Contact> {
    collision.pass_over(&["laser_retro", "max_contacts"]);
    let mut contact = drake::contact(collision)?;
    if let Some(ode) = collision.find("surface/friction/ode") {
        let friction = ode.number("mu")?;
        contact.friction = contact.friction.or(friction);
        [("mu2", friction.unwrap_or(1.0)), ("slip1", 0.0), ("slip2", 0.0)]
            .iter()
            .for_each(|(tag, idle)| ode.pass_over_if(tag, *idle));
    }
    Ok(contact)
}

fn mass(link: &Element, scope: &Scope) -> Result<Mass> {
    // The defaults are those of the specification.
    let Some(inertial) = link.find("inertial") else {
        return given_mass(link, 1.0, Placement::identity(), 1.0);
    };
    if inertial.flag("auto")? == Some(true) {
        inertial.pass_over(&["inertia", "pose", "auto_inertia_params"]);
        let own =
            link.find("collision").map_or(Ok(None), |collision| collision.number("density"))?;
        let density = own.or(inertial.number("density")?).unwrap_or(1000.0);
        link.all(&["collision"]).for_each(|collision| collision.pass_over_if("density", density));
        return Ok(inertial.number("mass")?.map_or(Mass::Density(density), Mass::Uniform));
    }
    match pose(inertial, scope)? {
        (Some(frame), _) if frame != scope.name(link.need_attribute("name")?) => {
            Err(inertial.fault("must have its pose in its link's frame"))
        }
        (_, frame) => given_mass(inertial, inertial.number("mass")?.unwrap_or(1.0), frame, 1.0),
    }
}

/// A joint's axis, and the frame that it is in unless that is the joint's.
fn axis(root: &Element, axis: Option<&Element>, scope: &Scope) -> Result<(Axis, Option<String>)> {
    let mut found = Axis { direction: direction(axis, "xyz", Vector3::z())?, ..Axis::default() };
    let Some(axis) = axis else { return Ok((found, None)) };
    if let Some(limit) = axis.find("limit") {
        // A limit holds exactly.
        limit.pass_over(&["velocity", "drake:acceleration", "stiffness", "dissipation"]);
        found.effort = limit.bound("effort")?;
        let limits = [
            limit.bound("lower")?.unwrap_or(-UNLIMITED),
            limit.bound("upper")?.unwrap_or(UNLIMITED),
        ];
        found.limits = limits.iter().any(|limit| limit.abs() < UNLIMITED).then_some(limits);
    }
    if let Some(dynamics) = axis.find("dynamics") {
        (found.damping, found.friction) =
            (dynamics.number("damping")?, dynamics.number("friction")?);
        let slack = dynamics.number("spring_reference")?.unwrap_or(0.0);
        found.spring =
            dynamics.number("spring_stiffness")?.filter(|k| *k != 0.0).map(|k| [k, slack]);
    }
    let old = matches!(root.attribute("version"), Some("1.0" | "1.2" | "1.3" | "1.4"));
    let named =
        axis.find("xyz").and_then(|xyz| xyz.attribute("expressed_in")).map(|name| scope.name(name));
    Ok((
        found,
        named.or(axis.flag("use_parent_model_frame")?.unwrap_or(old).then(|| scope.model.clone())),
    ))
}

impl Reader<'_> {
    pub fn world(&mut self, root: &Element, world: &Element, scope: &Scope) -> Result<()> {
        self.model.gravity = world
            .numbers("gravity")?
            .or(world.find("physics").map_or(Ok(None), |old| old.numbers("gravity"))?);

        self.members(root, world, scope)
    }

    pub fn sdf_model(
        &mut self,
        root: &Element,
        model: &Element,
        mut scope: Scope,
        posed: bool,
    ) -> Result<()> {
        scope.fixed |= model.flag("static")? == Some(true);
        // Drake lets a model's links collide, and the specification does not.
        let collides = model.flag("self_collide")?.unwrap_or_else(|| model.mentions("drake:"));
        scope.group = scope
            .group
            .take()
            .or_else(|| Some(scope.model.replace(TOP, "model")))
            .filter(|_| !collides);
        let first = self.model.links.len();
        self.members(root, model, &scope)?;
        self.frames.get_mut(&scope.model, "")?.carrier = match model.attribute("canonical_link") {
            Some(link) => Carrier::Frame(scope.name(link)),
            None if first < self.model.links.len() => Carrier::Link(first),
            None => Carrier::Frame(WORLD.into()),
        };
        let (own, placed_by) = (pose(model, &scope)?.1, model.attribute("placement_frame"));
        if posed {
            self.frames.get_mut(&scope.model, "")?.placement = own;
            self.place_by(placed_by, &scope, model)?;
        }
        Ok(())
    }

    /// Moves a model so that one of its frames is where its own was.
    fn place_by(&mut self, frame: Option<&str>, scope: &Scope, at: &Element) -> Result<()> {
        let Some(frame) = frame else { return Ok(()) };
        let inside = self.frames.placement_in(&scope.name(frame), &scope.model, &at.place())?;
        self.frames.get_mut(&scope.model, "")?.placement *= inside.inverse();
        Ok(())
    }

    fn members(&mut self, root: &Element, owner: &Element, scope: &Scope) -> Result<()> {
        root.pass_over(&["version"]);
        owner.pass_over(&IDLE);
        for link in owner.all(&["link"]) {
            self.sdf_link(link, scope)?;
        }
        for model in owner.all(&["model"]) {
            let inner = self.open_scope(model, model.need_attribute("name")?, scope, false)?;
            self.sdf_model(root, model, inner, true)?;
        }
        for include in owner.all(&["include"]) {
            self.include(include, scope)?;
        }
        for frame in owner.all(&["frame"]) {
            let (carrier, (relative_to, placement)) = (
                scope.name(frame.attribute("attached_to").unwrap_or("__model__")),
                pose(frame, scope)?,
            );
            let relative_to = relative_to.unwrap_or_else(|| carrier.clone());
            let placed = Frame {
                place: frame.place(),
                relative_to,
                placement,
                carrier: Carrier::Frame(carrier),
            };
            self.frames.add(&scope.name(frame.need_attribute("name")?), placed)?;
        }
        for joint in owner.all(&["joint", "drake:joint"]) {
            self.sdf_joint(root, joint, scope)?;
        }
        self.read_filters(owner, scope)
    }

    /// Adds the frame of an inner model, at the pose that `element` has. A `merged` one shares its names with the outer.
    fn open_scope(
        &mut self,
        element: &Element,
        name: &str,
        outer: &Scope,
        merged: bool,
    ) -> Result<Scope> {
        let (name, (relative_to, placement)) = (outer.name(name), pose(element, outer)?);
        let (prefix, model) = if merged {
            (outer.prefix.clone(), format!("{TOP}{name}"))
        } else {
            (format!("{name}::"), name)
        };
        let (relative_to, carrier) =
            (relative_to.unwrap_or_else(|| outer.model.clone()), Carrier::Frame(WORLD.into()));
        self.frames
            .add(&model, Frame { place: element.place(), relative_to, placement, carrier })?;
        Ok(Scope {
            prefix,
            model,
            fixed: element.flag("static")? == Some(true) || outer.fixed,
            group: outer.group.clone(),
        })
    }

    fn include(&mut self, include: &Element, scope: &Scope) -> Result<()> {
        let (uri, place) = (include.need_word("uri")?, include.place());
        self.allow_include(&place)?;
        match (
            locate(uri, &include.file, self.packages),
            uri.rsplit('/').next().map(str::to_lowercase).as_deref(),
        ) {
            (Ok(path), _) => self.with_file(&path, |reader, root| {
                let own = root.find("model").unwrap_or(root).attribute("name");
                let Some(name) = include.word("name").map(|name| name.1).or(own) else {
                    root.pass_over(&["version", "light"]);
                    return Ok(());
                };
                let inner = reader.open_scope(
                    include,
                    name,
                    scope,
                    include.flag("merge")? == Some(true),
                )?;
                reader.contents(root, inner.clone(), include.find("pose").is_none())?;
                reader.place_by(
                    include.word("placement_frame").map(|frame| frame.1),
                    &inner,
                    include,
                )
            }),
            // Most worlds include these two from Gazebo's own models.
            (_, Some("sun")) => {
                include.pass_over_all();
                Ok(())
            }
            (_, Some("ground_plane" | "ground plane")) => {
                let inner = self.open_scope(
                    include,
                    include.word("name").map_or("ground_plane", |name| name.1),
                    scope,
                    false,
                )?;
                let solid = super::Solid {
                    geometry: super::Geometry::Plane,
                    placement: Placement::identity(),
                };
                let collisions = vec![Collision {
                    solid,
                    contact: Contact { friction: Some(Contact::NO_LIMIT), ..Contact::default() },
                }];
                let ground = Link {
                    name: inner.name("ground"),
                    place,
                    fixed: true,
                    collisions,
                    ..Link::default()
                };
                self.add_link(ground, inner.model, Placement::identity()).map(drop)
            }
            (Err(cause), _) => Err(include.fault(cause)),
        }
    }

    fn sdf_link(&mut self, element: &Element, scope: &Scope) -> Result<()> {
        element.pass_over(&IDLE);
        let mut link = Link {
            name: scope.name(element.need_attribute("name")?),
            place: element.place(),
            fixed: element.flag("kinematic")? == Some(true) || scope.fixed,
            weightless: element.flag("gravity")? == Some(false),
            group: scope.group.clone().filter(|_| element.flag("self_collide") != Ok(Some(true))),
            mass: mass(element, scope)?,
            deformable: drake::deformable(element)?,
            ..Link::default()
        };
        element.flag("self_collide")?;
        let this = self.model.links.len();
        let foreign = |frame: Option<String>, owner: &Element, index, of| {
            Some(Foreign { link: this, frame: frame?, place: owner.place(), of, index })
        };
        for collision in element.all(&["collision"]) {
            let ((frame, placed), contact) = (pose(collision, scope)?, contact(collision)?);
            if let Some(solid) = self.solid(collision, placed)? {
                self.foreign.extend(foreign(
                    frame,
                    collision,
                    link.collisions.len(),
                    |link, index| &mut link.collisions[index].solid.placement,
                ));
                link.collisions.push(Collision { solid, contact });
            }
        }
        for visual in element.all(&["visual"]) {
            let (frame, placed) = pose(visual, scope)?;
            if let Some(solid) = self.visible(visual, placed) {
                self.foreign.extend(foreign(frame, visual, link.visuals.len(), |link, index| {
                    &mut link.visuals[index].solid.placement
                }));
                let opacity = 1.0
                    - visual.number("transparency").ok().flatten().unwrap_or(0.0).clamp(0.0, 1.0);
                let color = visual.find("material").and_then(|material| {
                    color(material, "diffuse").or_else(|| color(material, "ambient"))
                });
                link.visuals.push(Visual {
                    solid,
                    color: color.map(|[r, g, b, a]| [r, g, b, a * opacity]),
                });
            }
        }
        let (relative_to, placed) = pose(element, scope)?;
        self.add_link(link, relative_to.unwrap_or_else(|| scope.model.clone()), placed).map(drop)
    }

    fn sdf_joint(&mut self, root: &Element, joint: &Element, scope: &Scope) -> Result<()> {
        joint.pass_over(&IDLE);
        joint.pass_over(&["drake:gear_ratio"]);
        joint.pass_over_if("drake:rotor_inertia", 0.0);
        let (name, place, prefix) = (
            scope.name(joint.need_attribute("name")?),
            joint.place(),
            joint.tag.trim_end_matches("joint"),
        );
        let [parent, child] = ["parent", "child"]
            .map(|end| joint.need_word(&format!("{prefix}{end}")).map(|name| scope.name(name)));
        let (ends, (relative_to, placement)) = ([parent?, child?], pose(joint, scope)?);
        let (relative_to, carrier) =
            (relative_to.unwrap_or_else(|| ends[1].clone()), Carrier::Frame(ends[1].clone()));
        let frame = self.add_joint_frame(
            &name,
            Frame { place: place.clone(), relative_to, placement, carrier },
        )?;
        let read_axis = |tag| {
            axis(root, joint.find(tag), scope)
                .map(|(axis, named)| (axis, named.unwrap_or_else(|| frame.clone())))
        };
        let hinge = |kind, (axis, axis_frame)| Hinge {
            name,
            place,
            kind,
            ends,
            frame: frame.clone(),
            axis_frame,
            axis,
        };
        let hinge = match joint.need_attribute("type")? {
            "fixed" => {
                joint.pass_over(&["axis"]);
                hinge(JointKind::Fixed, (Axis::default(), frame.clone()))
            }
            "revolute" => hinge(JointKind::Revolute, read_axis("axis")?),
            "continuous" => hinge(
                JointKind::Revolute,
                read_axis("axis").map(|(axis, frame)| (Axis { limits: None, ..axis }, frame))?,
            ),
            "prismatic" => hinge(JointKind::Prismatic, read_axis("axis")?),
            "ball" => hinge(JointKind::Ball, read_axis("axis")?),
            "planar" => {
                let damping = self.planar_damping(joint, "drake:damping")?;
                hinge(
                    JointKind::Planar,
                    (Axis { direction: Vector3::z(), damping, ..Axis::default() }, frame.clone()),
                )
            }
            "universal" | "revolute2" => {
                let (second, axis_frame) = read_axis("axis2")?;
                return self.add_universal(
                    hinge(JointKind::Revolute, read_axis("axis")?),
                    second,
                    axis_frame,
                );
            }
            other => {
                return Err(joint.fault(format!("has the type `{other}`, which is not supported")));
            }
        };
        self.hinges.push(hinge);
        Ok(())
    }
}
