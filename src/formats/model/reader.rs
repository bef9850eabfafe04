//! What the two formats' readers share: links and joints on named frames, which are placed at the end.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use nalgebra::{Matrix3, UnitQuaternion, Vector3};

use super::drake::Filter;
use super::frames::{Carrier, Frame, Frames, Scope, WORLD};
use super::resources::open_model;
use super::xml::Element;
use super::{Axis, Joint, Link, Mass, ModelFile, Placement};
use crate::dynamics::JointKind;
use crate::error::{Result, refuse};

const MOST_LINKS: usize = 10_000;
const MOST_FILES: usize = 10_000;
const DEEPEST_INCLUDE: usize = 16;
/// The frame of the outermost model. No file can name it so.
pub const TOP: &str = "\0";

/// A joint as its file has it.
pub struct Hinge {
    pub name: String,
    pub place: String,
    pub kind: JointKind,
    /// Frames: those of the parent and the child, its own, and the one that its axis is given in.
    pub ends: [String; 2],
    pub frame: String,
    pub axis_frame: String,
    pub axis: Axis,
}

/// A placement that is given in a frame other than its link's.
pub struct Foreign {
    pub link: usize,
    pub frame: String,
    pub place: String,
    pub of: fn(&mut Link, usize) -> &mut Placement,
    pub index: usize,
}

pub struct Reader<'a> {
    pub packages: &'a IndexMap<String, PathBuf>,
    pub model: ModelFile,
    pub frames: Frames,
    /// The frame of each link.
    link_frames: Vec<String>,
    pub hinges: Vec<Hinge>,
    pub foreign: Vec<Foreign>,
    pub filters: IndexMap<String, Filter>,
    /// By what it says, where each note first applies and how often.
    notes: IndexMap<String, (String, usize)>,
    files: usize,
    depth: usize,
}

pub fn placement(position: [f64; 3], [roll, pitch, yaw]: [f64; 3]) -> Placement {
    Placement::from_parts(position.into(), UnitQuaternion::from_euler_angles(roll, pitch, yaw))
}

/// A mass with the `<inertia>` in `inertial`, which is about a frame. `moment` stands for a diagonal entry that it lacks.
pub fn given_mass(inertial: &Element, mass: f64, frame: Placement, moment: f64) -> Result<Mass> {
    let mut entries = [moment, moment, moment, 0.0, 0.0, 0.0];
    if let Some(inertia) = inertial.find("inertia") {
        for (entry, key) in entries.iter_mut().zip(["ixx", "iyy", "izz", "ixy", "ixz", "iyz"]) {
            *entry = inertia.number(key)?.unwrap_or(*entry);
        }
    }
    let ([xx, yy, zz, xy, xz, yz], turn) = (entries, frame.rotation.to_rotation_matrix());
    let inertia = turn * Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz) * turn.transpose();
    match mass {
        0.0 => Ok(Mass::None),
        ..0.0 => Err(inertial.fault(format!("has the negative mass {mass}"))),
        _ => Ok(Mass::Given { mass, centre: frame.translation.vector, inertia }),
    }
}

/// The unit vector along an `xyz`.
pub fn direction(axis: Option<&Element>, key: &str, default: Vector3<f64>) -> Result<Vector3<f64>> {
    let Some(axis) = axis else { return Ok(default) };
    let given = axis.numbers::<3>(key)?.map_or(default, Vector3::from);
    given.try_normalize(1e-12).ok_or_else(|| axis.fault("is all zeros, which is no direction"))
}

impl<'a> Reader<'a> {
    pub fn new(packages: &'a IndexMap<String, PathBuf>) -> Self {
        let (model, frames, link_frames, hinges, foreign, filters, notes) = Default::default();
        Self {
            packages,
            model,
            frames,
            link_frames,
            hinges,
            foreign,
            filters,
            notes,
            files: 0,
            depth: 0,
        }
    }

    pub fn read(mut self, path: &Path) -> Result<ModelFile> {
        self.with_file(path, |reader, root| {
            let (place, carrier) = (root.place(), Carrier::Frame(WORLD.into()));
            reader.frames.add(
                TOP,
                Frame {
                    place,
                    relative_to: WORLD.into(),
                    placement: Placement::identity(),
                    carrier,
                },
            )?;
            let scope =
                Scope { prefix: String::new(), model: TOP.into(), fixed: false, group: None };
            match (&*root.tag, root.find("world")) {
                ("sdf", Some(world)) => reader.world(root, world, &scope),
                _ => reader.contents(root, scope, true),
            }
        })?;
        if self.model.links.is_empty() {
            refuse!("{}: there are no links", path.display());
        }
        self.finish()
    }

    /// Refuses one more include, at `place`, if it would be past a limit.
    pub fn allow_include(&self, place: impl std::fmt::Display) -> Result<()> {
        if self.depth > DEEPEST_INCLUDE {
            refuse!(
                "{place}: includes are over {DEEPEST_INCLUDE} deep; does a model include itself?"
            );
        }
        if self.files > MOST_FILES {
            refuse!("{place}: the included files are over the limit of {MOST_FILES}");
        }
        Ok(())
    }

    /// Reads a file by `read`, and notes what that leaves.
    pub fn with_file(
        &mut self,
        path: &Path,
        read: impl FnOnce(&mut Self, &Element) -> Result<()>,
    ) -> Result<()> {
        (self.files, self.depth) = (self.files + 1, self.depth + 1);
        let root = open_model(path)?;
        read(self, &root)?;
        root.for_each_unread(&mut |element, what| {
            self.note(element, format!("{what} is not supported, and has no effect"))
        });
        self.depth -= 1;
        Ok(())
    }

    /// Reads a file's one model into a scope whose frame is there. It moves that frame to its own pose if `posed`.
    pub fn contents(&mut self, root: &Element, scope: Scope, posed: bool) -> Result<()> {
        match &*root.tag {
            "robot" => self.robot(root, &scope),
            "sdf" if root.all(&["model"]).count() > 1 => {
                Err(root.fault("has several models: put them in a <world>"))
            }
            "sdf" => self.sdf_model(root, root.need("model")?, scope, posed),
            _ => {
                Err(root
                    .fault("starts neither SDFormat, which has <sdf>, nor URDF, which has <robot>"))
            }
        }
    }

    pub fn note(&mut self, element: &Element, text: String) {
        self.notes.entry(text).or_insert_with(|| (element.place(), 0)).1 += 1;
    }

    /// Adds a link with a frame of its name, placed in another. One named `world` is a part of that.
    pub fn add_link(
        &mut self,
        link: Link,
        relative_to: String,
        placement: Placement,
    ) -> Result<usize> {
        let (index, place) = (self.model.links.len(), link.place.clone());
        if index == MOST_LINKS {
            refuse!("{place}: the links are over the limit of {MOST_LINKS}");
        }
        let (frame, fixed) = if link.name == WORLD {
            (format!("{TOP}{index}"), true)
        } else {
            (link.name.clone(), link.fixed)
        };
        self.frames
            .add(&frame, Frame { place, relative_to, placement, carrier: Carrier::Link(index) })?;
        self.link_frames.push(frame);
        self.model.links.push(Link { fixed, ..link });
        Ok(index)
    }

    /// Adds a joint's frame, under its name if no link has that. It gives the name that it took.
    pub fn add_joint_frame(&mut self, name: &str, frame: Frame) -> Result<String> {
        let name = if self.frames.has(name) || name == WORLD {
            format!("{TOP}{name}{}", self.hinges.len())
        } else {
            name.into()
        };
        self.frames.add(&name, frame).map(|()| name)
    }

    /// Adds a joint that turns about two axes as two joints, with a link of no mass between them.
    pub fn add_universal(&mut self, first: Hinge, second: Axis, axis_frame: String) -> Result<()> {
        let (cross, place) = (format!("{}/cross", first.name), first.place.clone());
        let link = Link { name: cross.clone(), place: place.clone(), ..Link::default() };
        self.add_link(link, first.frame.clone(), Placement::identity())?;
        let ([parent, child], name, frame) =
            (first.ends.clone(), format!("{}/2", first.name), first.frame.clone());
        self.hinges.push(Hinge { ends: [parent, cross.clone()], ..first });
        self.hinges.push(Hinge {
            name,
            place,
            kind: JointKind::Revolute,
            ends: [cross, child],
            frame,
            axis_frame,
            axis: second,
        });
        Ok(())
    }

    fn finish(mut self) -> Result<ModelFile> {
        let placements = self.frames.placements()?;
        let at = |frame: &str, place: &str| {
            placements
                .get(frame)
                .map_or_else(|| self.frames.placement_in(frame, WORLD, place), |known| Ok(*known))
        };
        for (link, frame) in self.model.links.iter_mut().zip(&self.link_frames) {
            link.placement = placements[frame];
        }
        for Foreign { link, frame, place, of, index } in &self.foreign {
            let link = &mut self.model.links[*link];
            let into_link = link.placement.inverse() * at(frame, place)?;
            *of(link, *index) = into_link * *of(link, *index);
        }
        for Hinge { name, place, kind, ends, frame, axis_frame, axis } in &self.hinges {
            let [parent, child] = ends.each_ref().map(|end| self.frames.link(end, place));
            let (parent, child) = match (parent?, child?) {
                (parent, Some(child)) if parent != Some(child) => (parent, child),
                _ => refuse!("{place}: the child of `{name}` must be a link, and not its parent"),
            };
            let axis =
                Axis { direction: at(axis_frame, place)?.rotation * axis.direction, ..*axis };
            let (name, anchor) = (name.clone(), placements[frame].translation.vector);
            self.model.joints.push(Joint {
                name,
                place: place.clone(),
                kind: *kind,
                parent,
                child,
                anchor,
                axis,
                start: None,
            });
        }
        let apart = self.filtered_pairs()?;
        let notes = self.notes.into_iter().map(|(text, (place, count))| match count {
            1 => format!("{place}: {text}"),
            _ => format!("{place}, and {} more: {text}", count - 1),
        });
        let (placement, named) =
            (placements[TOP], placements.into_iter().filter(|(name, _)| !name.starts_with(TOP)));
        Ok(ModelFile {
            placement,
            frames: named.collect(),
            apart,
            notes: notes.collect(),
            ..self.model
        })
    }
}
