//! Reading a simulation's joints, and setting their drives.

use crate::dynamics::model::Model;
use crate::dynamics::model::joints::{JointId, JointKind};
use crate::dynamics::model::parameters::Parameters;
use crate::dynamics::simulation::Simulation;
use crate::dynamics::state::Motion;
use crate::error::{Result, refuse};
use crate::math::{Dual, Real, Vec3};

/// Where a joint stands and what it carries, or the derivatives of that by a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointState<T = f64> {
    /// From the joint's `start`, or zero: a revolute joint's angle, with whole turns; a prismatic one's distance; a
    /// planar one's two distances and angle; a ball's rotation vector. A fixed joint has none.
    pub coordinates: Vec<T>,
    /// Their rates. A ball's are the child's spin less the parent's, in the parent's frame of the joint.
    pub rates: Vec<T>,
    /// All that the joint exerts on its child, in the world frame.
    pub force: Vec3<T>,
    /// Likewise, about the child's anchor.
    pub torque: Vec3<T>,
    /// The drive's part of that, along the axis or about it.
    pub drive_force: T,
    /// How far the joint is from closed: a distance, with tilts counted at the bodies' size.
    pub error: f64,
}

impl JointState {
    /// The numbers of a trajectory's columns: the fields in order, without `error`.
    pub fn to_vec(self) -> Vec<f64> {
        let loads = [self.force, self.torque].into_iter().flat_map(Vec3::to_array);
        self.coordinates
            .into_iter()
            .chain(self.rates)
            .chain(loads)
            .chain([self.drive_force])
            .collect()
    }
}

impl Model {
    /// Every joint, in the scene's order.
    pub fn joints(&self) -> impl Iterator<Item = JointId> + use<> {
        (0..self.joints.partition_point(|joint| joint.vertex.is_none())).map(JointId)
    }

    /// A joint's name.
    pub fn joint_name(&self, joint: JointId) -> &str {
        &self.joints[joint.0].name
    }

    /// What a joint lets its child do.
    pub fn joint_kind(&self, joint: JointId) -> JointKind {
        self.joints[joint.0].kind
    }

    pub(in crate::dynamics) fn joint_state<T: Real>(
        &self,
        parameters: &Parameters<T>,
        motion: &Motion<T>,
        joint: usize,
    ) -> JointState<T> {
        let (layout, memory) = (&self.joints[joint], &motion.joints[joint]);
        let (mounting, [free, held]) =
            (self.mounting(parameters, motion, joint), layout.kind.coordinates());
        let posture = mounting.after(mounting.gather(&motion.velocities), 0.0);
        let (mut coordinates, rates) = (posture.coordinates, posture.rates(&posture.velocities));
        let misses = held.iter().map(|&k| (coordinates[k].value() * layout.lever(k)).powi(2));
        let error = misses.sum::<f64>().sqrt();
        if layout.kind == JointKind::Ball {
            coordinates[3..].copy_from_slice(&posture.relative.rotation_vector().to_array());
        }
        if let [only] = *free {
            coordinates[only] += parameters.joints[joint].start;
        }
        let [coordinates, rates] =
            [coordinates, rates].map(|six| free.iter().map(|&k| six[k]).collect());
        let [force, torque] = posture.wrench(memory.loads).map(|load| -load);
        JointState { coordinates, rates, force, torque, drive_force: -memory.drive, error }
    }
}

impl Simulation {
    /// A joint's state.
    pub fn joint(&self, joint: JointId) -> JointState {
        self.model.joint_state(&self.model.parameters, &self.state.motion, joint.0)
    }

    /// The same with the derivatives by one group of paths.
    pub(crate) fn dual_joint(&self, joint: JointId, group: usize) -> JointState<Dual> {
        self.model.joint_state(&self.model.tangents[group], &self.state.tangents[group], joint.0)
    }

    /// Its derivative by a path that the model was built with.
    pub fn joint_sensitivity(&self, joint: JointId, path: &str) -> Result<JointState> {
        let (group, lane) = self.tangent_of(path)?;
        let state = self.dual_joint(joint, group);
        let [coordinates, rates] = [state.coordinates, state.rates]
            .map(|list| list.iter().map(|x| x.tangents[lane]).collect());
        let [force, torque] = [state.force, state.torque].map(|load| load.tangent(lane));
        Ok(JointState {
            coordinates,
            rates,
            force,
            torque,
            drive_force: state.drive_force.tangents[lane],
            error: 0.0,
        })
    }

    /// Sets a drive's target, in place of the scene's until it is set again. It is part of the state.
    pub fn set_target(&mut self, joint: JointId, target: f64) -> Result<()> {
        let (name, drive) =
            (self.model.joint_name(joint), &self.model.parameters.joints[joint.0].drive);
        if drive.as_ref().is_none_or(|drive| drive.gains.is_none()) {
            refuse!("`{name}` cannot take a target: it needs a `drive` with a `stiffness`");
        }
        if !target.is_finite() {
            refuse!("the target of `{name}` is not finite");
        }
        self.state.inputs.targets.resize(self.model.joints.len(), None);
        if self.state.inputs.targets[joint.0].replace(target) != Some(target) {
            self.state.disturb();
        }
        Ok(())
    }
}
