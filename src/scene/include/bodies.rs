//! A link as a body and a joint as a joint, in the scene's units.

use nalgebra::{Matrix3, Vector3};

use crate::dynamics::{BodyKind, JointKind};
use crate::error::{Error, Result, refuse};
use crate::formats::MeshFile;
use crate::formats::model::{self, Contact, Geometry, Link, Mass, Placement, Solid};
use crate::math::Vec3;
use crate::scene::{
    Body, ContactModel, ContactSettings, Drive, Joint, Material, Numbers, Part, Scene, Shape,
};

/// The least radius of gyration of a link about any axis, in metres. A point mass has none.
const LEAST_GYRATION: f64 = 1e-4;

fn orientation(placement: &Placement) -> Option<Numbers> {
    (placement.rotation.w != 1.0).then(|| placement.rotation.into())
}

impl Scene {
    fn position(&self, position: Vector3<f64>) -> Numbers {
        (position * self.units.length.in_si_unit()).into()
    }

    fn shape_of(&self, geometry: &Geometry) -> Result<Shape> {
        let metre = self.units.length.in_si_unit();
        Ok(match *geometry {
            Geometry::Plane => Shape::plane(),
            Geometry::Box(size) => Shape::cuboid(size.map(|x| x * metre)),
            Geometry::Sphere(radius) => Shape::sphere(radius * metre),
            Geometry::Ellipsoid(radii) => Shape::ellipsoid(radii.map(|x| x * metre)),
            Geometry::Cylinder([radius, length]) => Shape::cylinder(radius * metre, length * metre),
            Geometry::Capsule([radius, length]) => Shape::capsule(radius * metre, length * metre),
            Geometry::Cone([radius, length]) => {
                Shape::frustum([radius * metre, 0.0], length * metre)
            }
            Geometry::Mesh { ref file, scale: [x, y, z], convex }
                if x == y && y == z && x > 0.0 =>
            {
                let (file, scale) =
                    (Some(self.relative(file)), Some(x * metre).filter(|scale| *scale != 1.0));
                match convex {
                    true => Shape::Convex { file, vertices: None, scale },
                    false => Shape::Mesh { file, vertices: None, elements: None, scale },
                }
            }
            // A shape has one scale, so a mesh that is stretched or mirrored is written out.
            Geometry::Mesh { ref file, scale, convex } => {
                let mut mesh = MeshFile::read(file)?;
                let vertices: Vec<_> = mesh
                    .vertices
                    .iter()
                    .map(|vertex| (vertex.times(Vec3::from(scale)) * metre).to_array())
                    .collect();
                if scale.iter().product::<f64>() < 0.0 {
                    mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
                    mesh.tetrahedra.iter_mut().for_each(|element| element.swap(0, 1));
                }
                match convex {
                    true => Shape::convex(&vertices),
                    false if mesh.tetrahedra.is_empty() => Shape::mesh(&vertices, &mesh.triangles),
                    false => Shape::mesh(&vertices, &mesh.tetrahedra),
                }
            }
        })
    }

    fn part_of(&self, Solid { geometry, placement }: &Solid) -> Result<Part> {
        let part = self.shape_of(geometry)?.at(self.position(placement.translation.vector));
        Ok(Part { orientation: orientation(placement), ..part })
    }

    fn contact_of(&self, contact: Contact) -> ContactSettings {
        let [metre, _, newton, second] = self.units.of_si();
        // A scene that names another model has its way.
        let compliant = contact
            .compliant
            .filter(|_| self.contact.model.is_none_or(|model| model == ContactModel::Hydroelastic));
        let at_points = self
            .contact
            .model
            .is_none_or(|model| matches!(model, ContactModel::Point | ContactModel::Hydroelastic));
        ContactSettings {
            model: compliant.map(|_| ContactModel::Hydroelastic),
            rigid: compliant.map(|compliant| !compliant),
            modulus: contact.modulus.map(|modulus| modulus * newton / (metre * metre)),
            slab_thickness: contact.slab_thickness.map(|thickness| thickness * metre),
            stiffness: contact
                .stiffness
                .filter(|_| at_points)
                .map(|stiffness| stiffness * newton / metre),
            dissipation: contact.dissipation.map(|dissipation| dissipation * second / metre),
            friction: contact.friction,
            static_friction: contact.static_friction,
            ..ContactSettings::default()
        }
    }

    /// `first` is the index of the model's first body, which keeps its collision groups apart from other models'.
    pub(super) fn body_of(
        &self,
        link: &Link,
        first: usize,
        notes: &mut Vec<String>,
    ) -> Result<Body> {
        let ([metre, kilogram, newton, second], Link { name, place, .. }) =
            (self.units.of_si(), link);
        let at_link = |error: Error| Error::Input(format!("{place}: {error}"));
        let parts =
            link.collisions.iter().map(|collision| self.part_of(&collision.solid).map_err(at_link));
        let (mut body, mut placement) = (
            Body::rigid(name, Shape::Parts).shapes(parts.collect::<Result<Vec<_>>>()?),
            link.placement,
        );
        if let [only] = &link.collisions[..]
            && (only.solid.placement == Placement::identity() || link.deformable.is_some())
        {
            (body.shape, placement) =
                (body.shapes.remove(0).shape, placement * only.solid.placement);
        }
        (body.position, body.orientation) =
            (Some(self.position(placement.translation.vector)), orientation(&placement));
        body.contact = self.contact_of(
            link.collisions.first().map(|collision| collision.contact).unwrap_or_default(),
        );
        body.group = link.group.as_ref().map(|group| format!("{group}#{first}"));
        body.ignore.extend(body.group.clone());
        body.gravity = (link.weightless && !link.fixed).then_some(false);

        if let Some(soft) = link.deformable {
            if link.collisions.len() != 1 || link.fixed {
                refuse!(
                    "{place}: a deformable link needs one collision, and cannot be fixed: give it a `pin` by `set`"
                );
            }
            let material = Material::new(soft.young * newton / (metre * metre), soft.poisson)
                .model(soft.model)
                .damping(soft.damping * second);
            let color = link.visuals.first().and_then(|visual| visual.color).map(Numbers::from);
            return Ok(Body { kind: BodyKind::Soft, color, ..body }
                .material(material)
                .density(soft.density * kilogram / metre.powi(3)));
        }
        for visual in &link.visuals {
            let part = self
                .part_of(&visual.solid)
                .map_err(at_link)
                .map(|part| Part { color: visual.color.map(Numbers::from), ..part });
            match part {
                Ok(part) if part.shape.is_sound() => body.visual.push(part),
                Ok(_) => {}
                Err(error) => notes.push(format!("{error}; this visual is not drawn")),
            }
        }
        let mut radius = 0.01;
        match link.mass {
            _ if link.fixed => body.kind = BodyKind::Static,
            Mass::Given { mass, centre, inertia } => {
                let least = mass * LEAST_GYRATION * LEAST_GYRATION;
                let lowest = inertia.symmetric_eigenvalues().min();
                let thin = lowest.abs() <= 1e-9 * inertia.amax();
                let inertia = if thin { inertia + Matrix3::identity() * least } else { inertia };
                let entries = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]
                    .map(|at| inertia[at] * kilogram * metre * metre);
                let count = if entries[3..] == [0.0; 3] { 3 } else { 6 };
                body = body
                    .mass(mass * kilogram)
                    .inertia(Numbers::List(entries[..count].into()))
                    .centre_of_mass(self.position(centre));
                // That of the ball with its inertia, or more: the size is the scale of its joints' tolerances.
                radius = (inertia.trace().abs() / (1.2 * mass)).sqrt().max(radius);
            }
            Mass::Density(density) => body.density = Some(density * kilogram / metre.powi(3)),
            Mass::Uniform(mass) => body.mass = Some(mass * kilogram),
            Mass::None => {}
        }
        if link.collisions.is_empty() {
            let unseen =
                Part { color: Some([0.0; 4].into()), ..Shape::sphere(radius * metre).at([0.0; 3]) };
            body = body.shapes([unseen]).collide(false);
        }
        Ok(body)
    }

    /// The `max_force` of a drive that the scene gives a joint.
    pub(super) fn effort_of(&self, model::Joint { kind, axis, .. }: &model::Joint) -> Option<f64> {
        let ([metre, _, newton, _], effort) = (
            self.units.of_si(),
            axis.effort.filter(|effort| *effort > 0.0 && axis.spring.is_none())?,
        );
        Some(effort * newton * if *kind == JointKind::Prismatic { 1.0 } else { metre })
    }

    pub(super) fn joint_of(
        &self,
        joint: &model::Joint,
        links: &[Link],
        notes: &mut Vec<String>,
    ) -> Joint {
        let ([metre, _, newton, second], model::Joint { name, kind, axis, .. }) =
            (self.units.of_si(), joint);
        // The units of the coordinate, and of the load along it.
        let [along, load] = if matches!(kind, JointKind::Prismatic | JointKind::Planar) {
            [metre, newton]
        } else {
            [1.0, newton * metre]
        };
        let parent = joint.parent.map_or("world", |parent| &links[parent].name);
        let mut made = Joint::new(name, *kind, parent, &links[joint.child].name)
            .anchor(self.position(joint.anchor));
        made.axis =
            (*kind != JointKind::Fixed && *kind != JointKind::Ball).then(|| axis.direction.into());
        made.damping = axis
            .damping
            .filter(|damping| *damping != 0.0)
            .map(|damping| damping * load * second / along);
        let friction =
            axis.friction.filter(|friction| *friction != 0.0).map(|friction| friction * load);
        if matches!(kind, JointKind::Revolute | JointKind::Prismatic) {
            (made.start, made.friction) = (joint.start.map(|start| start * along), friction);
            made.limits =
                axis.limits.map(|limits| limits.map(|limit| (limit * along).clamp(-1e18, 1e18)));
            made.drive = axis.spring.map(|[stiffness, slack]| {
                Drive::to(slack * along).gains(stiffness * load / along, 0.0)
            });
            notes.extend(axis.spring.map(|_| format!("{}: the spring of `{name}` is its `drive`, so a drive of the scene's replaces it", joint.place)));
        } else if friction.is_some() || axis.limits.is_some() || axis.spring.is_some() {
            notes.push(format!("{}: the limits, friction and spring of a ball joint are not supported, and have no effect", joint.place));
        }
        made
    }
}
