//! A model's numbers from a scene's, in any scalar.
//!
//! Each of the scene's numbers passes through [`Seeds`] under its path. That one hook gives every
//! number a sensitivity, reads its value, and lists the paths that there are.

use std::sync::Arc;

use super::build::{Form, Topology};
use super::parts::SharedFacets;
use super::{Body, Numbers, Scene, Shape};
use crate::dynamics::{BodyKind, BodyParameters, Motion, Parameters, SoftParameters, Waypoint};
use crate::energy::{Elastic, Solid};
use crate::geometry::{Distribution, Mesh};
use crate::math::{Pose, Quat, Real, Vec3};

pub const AXES: [&str; 3] = ["x", "y", "z"];
pub const QUATERNION: [&str; 4] = ["w", "x", "y", "z"];

/// Whether `keys`, joined by dots, are `path`.
pub fn spells(keys: &[&str], path: &str) -> bool {
    let rest = keys.iter().try_fold(path, |rest, key| {
        rest.strip_prefix(key)
            .and_then(|rest| if rest.is_empty() { Some("\0") } else { rest.strip_prefix('.') })
    });
    rest == Some("\0")
}

pub struct Seeds<'a, T> {
    pub dimension: usize,
    pub visit: &'a mut dyn FnMut(&[&str], T) -> T,
}

fn component(values: &Option<Numbers>, index: usize) -> Option<f64> {
    values.as_ref().map(|values| values.as_slice()[index])
}

impl<T: Real> Seeds<'_, T> {
    pub fn seed(&mut self, table: &[&str], key: &str, value: T) -> T {
        let keys: arrayvec::ArrayVec<&str, 6> = table.iter().copied().chain([key]).collect();
        (self.visit)(&keys, value)
    }

    pub fn number(&mut self, table: &[&str], key: &str, value: f64) -> T {
        self.seed(table, key, T::of(value))
    }

    pub fn vector(&mut self, path: &[&str], values: &Option<Numbers>, default: Vec3<T>) -> Vec3<T> {
        Vec3::from_fn(|axis| match axis < self.dimension {
            true => {
                self.seed(path, AXES[axis], component(values, axis).map_or(default[axis], T::of))
            }
            false => T::zero(),
        })
    }

    /// A quantity about the three axes or, in the plane, about z.
    fn axial(&mut self, path: &[&str], values: &Option<Numbers>, default: Vec3<T>) -> Vec3<T> {
        if self.dimension == 3 {
            return self.vector(path, values, default);
        }
        Vec3::axis(2) * (self.visit)(path, component(values, 0).map_or(default.z, T::of))
    }

    pub fn orientation(
        &mut self,
        path: &[&str],
        values: &Option<Numbers>,
        default: Quat<T>,
    ) -> Quat<T> {
        if self.dimension == 2 {
            return Quat::from_rotation_vector(self.axial(path, values, default.rotation_vector()));
        }
        let given = |i: usize| component(values, i).map_or(default.to_array()[i], T::of);
        Quat::from_array([0, 1, 2, 3].map(|i| self.seed(path, QUATERNION[i], given(i))))
            .normalised()
    }

    /// The factors that a soft body's mesh is stretched by.
    fn stretch(&mut self, body: &Body) -> Vec3<T> {
        let table = &[&body.name, "shape"];
        match &body.shape {
            Shape::Box { size, .. } => self.sizes(table, "size", size),
            Shape::Mesh { scale, .. } => {
                let scale = self.number(table, "scale", scale.unwrap_or(1.0));
                Vec3::new(scale, scale, scale)
            }
            _ => Vec3::zero(),
        }
    }

    /// Sets a rigid body's mass and inertia, and places its parts from its centre of mass.
    fn weigh(&mut self, body: &Body, values: &mut BodyParameters<T>) {
        let solids = values.parts.iter().map(|part| {
            part.offset.iter().fold(part.shape.distribution(), |solid, offset| solid.placed(offset))
        });
        // A sum would round, and moments that are equal save work.
        let solid = solids
            .clone()
            .next()
            .filter(|_| solids.len() == 1)
            .unwrap_or_else(|| Distribution::sum(solids));
        let (gyration, products) = solid.gyration();
        values.mass = self.mass(body, solid.volume);
        values.moments =
            self.axial(&[&body.name, "inertia"], &body.inertia, gyration * values.mass);
        if self.dimension == 2 {
            // Equal moments have no gyroscopic torque, like a body in the plane.
            values.moments = Vec3::from_fn(|_| values.moments.z);
        } else if body.inertia.is_none() && !products.0.iter().all(|row| row.vanishes()) {
            values.products = Some(products * values.mass);
        }
        values.centre = solid.centre;
        let from_centre = Pose::translation(-solid.centre);
        for part in values.parts.iter_mut().filter(|_| !solid.centre.vanishes()) {
            part.offset =
                Some(part.offset.map_or(from_centre, |offset| from_centre.carrying(&offset)));
        }
    }

    fn mass(&mut self, body: &Body, volume: T) -> T {
        let table = &[body.name.as_str()];
        let mass = body.mass.map_or_else(
            || self.number(table, "density", body.density.unwrap_or(1000.0)) * volume,
            T::of,
        );
        self.seed(table, "mass", mass)
    }

    fn path(
        &mut self,
        body: &Body,
        mut position: Vec3<T>,
        mut orientation: Quat<T>,
    ) -> Vec<Waypoint<T>> {
        // In the plane, the angle as it is written, which counts whole turns.
        let written = orientation.rotation_vector();
        let mut angle = written
            + Vec3::axis(2)
                .scaled(component(&body.orientation, 0).unwrap_or(0.0) - written.z.value());
        let waypoints = body.path.iter().enumerate().map(|(index, key)| {
            let index = index.to_string();
            let (path, before) =
                (&[&body.name, "path", &index, "orientation"], (orientation, angle));
            position =
                self.vector(&[&body.name, "path", &index, "position"], &key.position, position);
            let turn = if self.dimension == 2 {
                angle = self.axial(path, &key.orientation, angle);
                orientation = Quat::from_rotation_vector(angle);
                angle - before.1
            } else {
                orientation = self.orientation(path, &key.orientation, orientation);
                (orientation * before.0.inverse()).rotation_vector()
            };
            Waypoint { time: key.time, position, orientation, turn }
        });
        waypoints.collect()
    }

    /// A soft body's parameters and mass, and its vertices in the world.
    fn soft(
        &mut self,
        body: &Body,
        mesh: &Arc<Mesh>,
        pose: Pose<T>,
    ) -> (SoftParameters<T>, T, Vec<Vec3<T>>) {
        let (material, table) = (body.material.unwrap_or_default(), &[&body.name, "material"]);
        let (young, poisson) = (
            self.number(table, "young", material.young),
            self.number(table, "poisson", material.poisson),
        );
        let stretch = self.stretch(body);
        let rest: Vec<_> =
            mesh.vertices.iter().map(|vertex| Vec3::of(*vertex).times(stretch)).collect();
        let solid =
            Solid::new(Arc::clone(mesh), &rest, Elastic::new(material.model, young, poisson));
        let volumes = solid.lumped_volumes();
        let volume = volumes.iter().fold(T::zero(), |sum, volume| sum + *volume);
        let mass = self.mass(body, volume);
        let positions: Vec<_> = rest.iter().map(|vertex| pose.world_point(*vertex)).collect();
        let mut springs = Vec::new();
        for (index, pin) in body.pin.iter().enumerate() {
            if let Some(stiffness) = pin.stiffness {
                let stiffness =
                    self.number(&[&body.name, "pin", &index.to_string()], "stiffness", stiffness);
                springs.extend(pin.held(&positions).map(|vertex| (vertex, stiffness)));
            }
        }
        let masses = volumes.iter().map(|share| *share * mass / volume).collect();
        (SoftParameters { solid: Arc::new(solid), masses, springs }, mass, positions)
    }
}

impl super::Pin {
    /// The vertices that lie in the box, give or take rounding.
    pub(super) fn held<T: Real>(&self, positions: &[Vec3<T>]) -> impl Iterator<Item = usize> {
        let slack = 1e-12 * positions.iter().map(|x| x.value().max_abs()).fold(0.0, f64::max);
        let ranges = || self.min.as_slice().iter().zip(self.max.as_slice()).enumerate();
        (0..positions.len()).filter(move |&vertex| {
            ranges().all(|(axis, (min, max))| {
                (min - slack..=max + slack).contains(&positions[vertex][axis].value())
            })
        })
    }
}

impl Scene {
    pub(super) fn parameters<T: Real>(
        &self,
        topology: &Topology,
        visit: &mut dyn FnMut(&[&str], T) -> T,
    ) -> Parameters<T> {
        let seeds = &mut Seeds { dimension: self.dimension(), visit };
        let down = Vec3::axis(self.dimension() - 1).scaled(-9.81);
        let gravity = seeds.vector(&["simulation", "gravity"], &self.simulation.gravity, down);
        let (positions, orientations, velocities, forces) = Default::default();
        let mut start = Motion { positions, orientations, velocities, forces };
        let mut facets = SharedFacets::default();
        let bodies: Vec<_> = self
            .bodies
            .iter()
            .zip(&topology.forms)
            .map(|(body, form)| self.body_parameters(body, form, seeds, &mut facets, &mut start))
            .collect();
        let pairs = self.pairs.iter().zip(&topology.pairs).map(|(pair, ends)| {
            self.pair_law(pair, ends.map(|body| &bodies[body as usize].law), seeds)
        });
        let pairs = pairs.collect();
        let customs = self.energies.iter().map(|energy| {
            let values = energy
                .parameters
                .iter()
                .map(|(key, value)| seeds.number(&[&energy.name], key, *value));
            let offset = |point: &super::Point| {
                if let super::Point::On(_, offset) = point {
                    Vec3::of(*offset)
                } else {
                    Vec3::zero()
                }
            };
            (values.collect(), energy.points.iter().map(offset).collect())
        });
        let one_law = bodies.iter().all(|body| body.law.equals(&bodies[0].law));
        Parameters { gravity, bodies, pairs, one_law, customs: customs.collect(), start }
    }

    /// Also adds the body's nodes to `start`.
    fn body_parameters<T: Real>(
        &self,
        body: &Body,
        form: &Form,
        seeds: &mut Seeds<T>,
        facets: &mut SharedFacets<T>,
        start: &mut Motion<T>,
    ) -> BodyParameters<T> {
        let (name, zero) = (body.name.as_str(), Vec3::zero());
        let mut origin = seeds.vector(&[name, "position"], &body.position, zero);
        let mut orientation =
            seeds.orientation(&[name, "orientation"], &body.orientation, Quat::identity());
        let (law, path) =
            (self.body_law(body, form.field, seeds), seeds.path(body, origin, orientation));
        let mut values = BodyParameters {
            mass: T::zero(),
            moments: zero,
            products: None,
            centre: zero,
            parts: seeds.parts(body, form, law.slab_thickness, facets),
            soft: None,
            law,
            origin,
            force: zero,
            torque: zero,
            path,
        };
        let (mut velocity, mut spin) = (zero, zero);
        if body.kind.is_dynamic() {
            velocity = seeds.vector(&[name, "velocity"], &body.velocity, zero);
            spin = seeds.axial(&[name, "angular_velocity"], &body.angular_velocity, zero);
            values.force = seeds.vector(&[name, "force"], &body.force, zero);
        }

        if let Some(mesh) = &form.mesh {
            let (soft, mass, positions) = seeds.soft(body, mesh, Pose::new(origin, orientation));
            let centre = positions
                .iter()
                .zip(&soft.masses)
                .fold(zero, |sum, (x, share)| sum + *x * (*share / mass));
            let first = start.velocities.len();
            start.velocities.extend(positions.iter().map(|x| velocity + spin.cross(*x - centre)));
            for vertex in body
                .pin
                .iter()
                .filter(|pin| pin.stiffness.is_none())
                .flat_map(|pin| pin.held(&positions))
            {
                start.velocities[first + vertex] = zero;
            }
            start.positions.extend(positions);
            start.orientations.push(orientation);
            return BodyParameters { mass, soft: Some(soft), ..values };
        }
        if body.kind == BodyKind::Rigid {
            seeds.weigh(body, &mut values);
            values.torque = seeds.axial(&[name, "torque"], &body.torque, zero);
        } else if body.kind == BodyKind::Scripted {
            (origin, orientation) = values.scripted_pose(0.0);
        }
        start.positions.extend([origin + values.to_centre(orientation), zero]);
        start.velocities.extend([velocity, spin]);
        start.orientations.push(orientation);
        BodyParameters { origin, ..values }
    }
}
