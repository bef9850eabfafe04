//! A model's numbers from a scene's, in any scalar.
//!
//! Each of the scene's numbers passes through [`Seeds`] under its path. That one hook gives every
//! number a sensitivity, reads its value, and lists the paths that there are.

use rustc_hash::FxHashSet;

use super::parts::Shared;
use super::topology::{Form, Topology};
use super::{Body, Numbers, Scene, Units};
use crate::dynamics::{BodyKind, BodyParameters, JointMemory, Motion, Parameters, Waypoint};

use crate::geometry::Distribution;
use crate::math::{Mat3, Pose, Quat, Real, Vec3};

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
    pub units: Units,
    /// In a scene with joints, whose paths they would clash with.
    pub body_names: FxHashSet<&'a str>,
    pub visit: &'a mut dyn FnMut(&[&str], T) -> T,
}

fn component(values: &Option<Numbers>, index: usize) -> Option<f64> {
    values.as_ref().map(|values| values.as_slice()[index])
}

impl Seeds<'_, f64> {
    /// Runs `work` on the scene's numbers as they are.
    pub fn plain<R>(dimension: usize, work: impl FnOnce(&mut Seeds<f64>) -> R) -> R {
        let (units, body_names) = Default::default();
        work(&mut Seeds { dimension, units, body_names, visit: &mut |_, value| value })
    }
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
        // A given centre may be all that an open surface has.
        let centre = match body.centre_of_mass {
            Some(_) => {
                self.vector(&[&body.name, "centre_of_mass"], &body.centre_of_mass, Vec3::zero())
            }
            None => solid.centre,
        };
        values.mass = self.mass(body, solid.volume);
        let unit = self.units.model_mass();
        let usual = gyration * (values.mass * unit.recip());
        values.moments = self.axial(&[&body.name, "inertia"], &body.inertia, usual).scaled(unit);
        if self.dimension == 2 {
            // Equal moments have no gyroscopic torque, like a body in the plane.
            values.moments = Vec3::from_fn(|_| values.moments.z);
        } else if body.inertia.is_none() && !products.0.iter().all(|row| row.vanishes()) {
            values.products = Some(products * values.mass);
        } else if let Some(&[_, _, _, xy, xz, yz]) = body.inertia.as_ref().map(Numbers::as_slice) {
            let [xy, xz, yz] = [("3", xy), ("4", xz), ("5", yz)]
                .map(|(key, value)| self.number(&[&body.name, "inertia"], key, value) * unit);
            let zero = T::zero();
            values.products = Some(Mat3([
                Vec3::new(zero, xy, xz),
                Vec3::new(xy, zero, yz),
                Vec3::new(xz, yz, zero),
            ]));
        }
        values.centre = centre;
        let from_centre = Pose::translation(-centre);
        for part in values.parts.iter_mut().filter(|_| !centre.vanishes()) {
            part.offset =
                Some(part.offset.map_or(from_centre, |offset| from_centre.carrying(&offset)));
        }
    }

    /// In the model's unit.
    pub fn mass(&mut self, body: &Body, volume: T) -> T {
        let (table, [metre, kilogram, ..]) = (&[body.name.as_str()], self.units.of_si());
        let water = 1000.0 * kilogram / metre.powi(self.dimension as i32);
        let mass = body.mass.map_or_else(
            || self.number(table, "density", body.density.unwrap_or(water)) * volume,
            T::of,
        );
        self.seed(table, "mass", mass) * self.units.model_mass()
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
}

impl Scene {
    pub(super) fn parameters<T: Real>(
        &self,
        topology: &Topology,
        visit: &mut dyn FnMut(&[&str], T) -> T,
    ) -> Parameters<T> {
        let names =
            self.bodies.iter().filter(|_| !self.joints.is_empty()).map(|body| body.name.as_str());
        let seeds = &mut Seeds {
            dimension: self.dimension(),
            units: self.units,
            body_names: names.collect(),
            visit,
        };
        let [metre, .., second] = self.units.of_si();
        let down = Vec3::axis(self.dimension() - 1).scaled(-9.81 * metre / (second * second));
        let gravity = seeds.vector(&["simulation", "gravity"], &self.simulation.gravity, down);
        let (positions, orientations, velocities, forces, joints) = Default::default();
        let mut start = Motion { positions, orientations, velocities, forces, joints };
        let mut shared = Shared::default();
        let bodies: Vec<_> = self
            .bodies
            .iter()
            .zip(&topology.forms)
            .map(|(body, form)| {
                let mut values = self.body_parameters(body, form, seeds, &mut shared, &mut start);
                if body.gravity == Some(false) {
                    values.force -= gravity * values.mass;
                }
                values
            })
            .collect();
        let pairs = self.pairs.iter().zip(&topology.pairs).map(|(pair, ends)| {
            let [own, theirs] = ends.map(|body| &bodies[body as usize].law);
            [[own, theirs], [theirs, own]].map(|laws| self.pair_law(pair, laws, seeds))
        });
        let pairs = pairs.collect();
        let joints = self.joint_parameters(topology, &bodies, &start, seeds);
        start.joints = vec![JointMemory::unloaded(0.0, 1.0); joints.len()];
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
        let one_law = bodies.iter().all(|body| body.law.equals(bodies[0].law));
        let (customs, markers) = (customs.collect(), self.marker_parameters(topology, seeds));
        Parameters { gravity, bodies, pairs, one_law, customs, joints, markers, start }
    }

    /// Also adds the body's nodes to `start`.
    fn body_parameters<T: Real>(
        &self,
        body: &Body,
        form: &Form,
        seeds: &mut Seeds<T>,
        shared: &mut Shared<T>,
        start: &mut Motion<T>,
    ) -> BodyParameters<T> {
        let (name, zero) = (body.name.as_str(), Vec3::zero());
        let mut origin = seeds.vector(&[name, "position"], &body.position, zero);
        let mut orientation =
            seeds.orientation(&[name, "orientation"], &body.orientation, Quat::identity());
        let (law, path) = (self.body_law(body, form, seeds), seeds.path(body, origin, orientation));
        let mut values = BodyParameters {
            mass: T::zero(),
            moments: zero,
            products: None,
            centre: zero,
            parts: seeds.parts(body, form, &law, shared),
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
            let (soft, mass, positions) =
                seeds.soft(body, mesh, form.skin.as_deref(), Pose::new(origin, orientation));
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
            let free = body.freedom(self.dimension()).map(Vec3::of);
            (velocity, spin) = (velocity.times(free[0]), spin.times(free[1]));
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
