//! The map from node velocities to the velocity of a material point, and its transpose.

use super::{LANES, Lanes, Mat3, Scalar, Vec3, whole};

/// Stands for a node that is not among the unknowns. It reads as zero and ignores writes.
pub const NO_NODE: u32 = u32::MAX;

#[inline(always)]
fn read<T: Scalar>(values: &[Vec3<T>], node: u32) -> Vec3<T> {
    match values.get(node as usize) {
        Some(value) => *value,
        None => Vec3::zero(),
    }
}

/// A point that moves with a vertex (`node` alone), a rigid body (`node` and `spin`), or a triangle
/// (`node`, `spin` and `third` are its vertices).
#[derive(Clone, Copy, Debug)]
pub struct Attachment<T = f64> {
    pub node: u32,
    pub spin: u32,
    pub third: u32,
    /// From the centre of mass to the point or, on a triangle, its weights.
    pub arm: Vec3<T>,
}

impl<T: Scalar> Attachment<T> {
    /// On a rigid body, or on a vertex if `spin` is no node.
    #[inline(always)]
    pub fn new(node: u32, spin: u32, arm: Vec3<T>) -> Self {
        Self { node, spin, third: NO_NODE, arm }
    }

    #[inline(always)]
    pub fn on_triangle([node, spin, third]: [u32; 3], weights: Vec3<T>) -> Self {
        Self { node, spin, third, arm: weights }
    }

    #[inline(always)]
    pub fn turns(&self) -> bool {
        self.spin != NO_NODE && self.third == NO_NODE
    }

    /// The nodes whose velocities the point has a share of, spin aside.
    #[inline(always)]
    pub fn shares(&self) -> impl Iterator<Item = (u32, T)> + use<T> {
        let (first, count) = if self.third == NO_NODE {
            (T::of(1.0), usize::from(self.node != NO_NODE))
        } else {
            (self.arm.x, 3)
        };
        [(self.node, first), (self.spin, self.arm.y), (self.third, self.arm.z)]
            .into_iter()
            .take(count)
    }

    /// v + ω × arm.
    #[inline(always)]
    pub fn velocity(&self, velocities: &[Vec3<T>]) -> Vec3<T> {
        let linear = read(velocities, self.node);
        if self.third != NO_NODE {
            return linear * self.arm.x
                + read(velocities, self.spin) * self.arm.y
                + read(velocities, self.third) * self.arm.z;
        }
        match velocities.get(self.spin as usize) {
            Some(spin) => linear + spin.cross(self.arm),
            None => linear,
        }
    }

    /// Adds an impulse at the point to its nodes.
    #[inline(always)]
    pub fn push(&self, impulse: Vec3<T>, sums: &mut [Vec3<T>]) {
        if self.third != NO_NODE {
            return self
                .shares()
                .for_each(|(node, weight)| sums[node as usize] += impulse * weight);
        }
        if let Some(sum) = sums.get_mut(self.node as usize) {
            *sum += impulse;
        }
        if let Some(sum) = sums.get_mut(self.spin as usize) {
            *sum += self.arm.cross(impulse);
        }
    }
}

impl Attachment {
    /// The same point in another scalar.
    #[inline(always)]
    pub fn lifted<T: Scalar>(&self) -> Attachment<T> {
        Attachment { node: self.node, spin: self.spin, third: self.third, arm: Vec3::of(self.arm) }
    }

    /// Visits the blocks of Jᵀ `stiffness` J′, where J is this point's map and J′ that of `other`.
    #[inline(always)]
    pub fn blocks(&self, other: &Self, stiffness: &Mat3, visit: &mut impl FnMut(u32, u32, Mat3)) {
        if self.node == NO_NODE || other.node == NO_NODE {
            return;
        }
        if self.third != NO_NODE || other.third != NO_NODE {
            return self.blended_blocks(other, stiffness, visit);
        }
        visit(self.node, other.node, *stiffness);
        if self.spin != NO_NODE {
            visit(self.spin, other.node, stiffness.moment_at(self.arm));
        }
        if other.spin != NO_NODE {
            let turned = stiffness.turned_by(other.arm);
            visit(self.node, other.spin, turned);
            if self.spin != NO_NODE {
                visit(self.spin, other.spin, turned.moment_at(self.arm));
            }
        }
    }

    /// The same where either is on a triangle.
    #[inline(never)]
    fn blended_blocks(
        &self,
        other: &Self,
        stiffness: &Mat3,
        visit: &mut dyn FnMut(u32, u32, Mat3),
    ) {
        for (row, weight) in self.shares() {
            other
                .shares()
                .for_each(|(column, share)| visit(row, column, *stiffness * (weight * share)));
            if other.turns() {
                visit(row, other.spin, stiffness.turned_by(other.arm * weight));
            }
        }
        for (column, share) in other.shares().filter(|_| self.turns()) {
            visit(self.spin, column, stiffness.moment_at(self.arm * share));
        }
    }
}

/// A pair of attachments in each lane. The link's velocity is the first's less the second's.
///
/// The first end of a lane that is in use always has a node. On each side, all ends are on
/// triangles or none is.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub nodes: [[u32; LANES]; 2],
    pub spins: [[u32; LANES]; 2],
    pub thirds: [[u32; LANES]; 2],
    pub arms: [Vec3<Lanes>; 2],
}

impl Default for Link {
    #[inline(always)]
    fn default() -> Self {
        let none = [[NO_NODE; LANES]; 2];
        Self { nodes: none, spins: none, thirds: none, arms: [Vec3::zero(); 2] }
    }
}

impl Link {
    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, ends: &[Attachment; 2]) {
        for (side, end) in ends.iter().enumerate() {
            self.nodes[side][lane] = end.node;
            self.spins[side][lane] = end.spin;
            self.thirds[side][lane] = end.third;
            self.arms[side].set_lane(lane, end.arm);
        }
    }

    #[inline(always)]
    pub fn end(&self, side: usize, lane: usize) -> Attachment {
        Attachment {
            node: self.nodes[side][lane],
            spin: self.spins[side][lane],
            third: self.thirds[side][lane],
            arm: self.arms[side].lane(lane),
        }
    }

    #[inline(always)]
    fn is_on_triangles(&self, side: usize) -> bool {
        self.thirds[side][0] != NO_NODE
    }

    /// Visits the blocks of Jᵀ `stiffness` J that are not within one vertex or one rigid body.
    #[inline(always)]
    pub fn shared_blocks(&self, stiffness: &Mat3<Lanes>, visit: &mut impl FnMut(u32, u32, Mat3)) {
        let on_a_body = |side: usize| self.is_on_one_body(side) && !self.is_on_triangles(side);
        if on_a_body(0) && on_a_body(1) {
            let opposed = -*stiffness;
            self.summed_blocks([0, 1], &opposed, visit);
            return self.summed_blocks([1, 0], &opposed, visit);
        }
        for lane in (0..LANES)
            .filter(|&lane| self.nodes[1][lane] != NO_NODE || self.thirds[0][lane] != NO_NODE)
        {
            let (a, b, stiffness) = (self.end(0, lane), self.end(1, lane), stiffness.lane(lane));
            a.blocks(&b, &-stiffness, visit);
            b.blocks(&a, &-stiffness, visit);
            for end in [a, b].iter().filter(|end| end.third != NO_NODE) {
                end.blended_blocks(end, &stiffness, &mut |row, column, block| {
                    if row != column {
                        visit(row, column, block)
                    }
                });
            }
        }
    }

    /// Whether one side's ends can be summed and treated as one. Spare lanes add nothing to a sum.
    #[inline(always)]
    fn is_on_one_body(&self, side: usize) -> bool {
        let (spins, used) = (self.spins[side], self.nodes[0]);
        spins[0] != NO_NODE
            && (1..LANES)
                .fold(true, |all, lane| all & ((spins[lane] == spins[0]) | (used[lane] == NO_NODE)))
    }

    /// Visits the blocks between two sides, or of one, whose ends are each on one rigid body.
    #[inline(always)]
    fn summed_blocks(
        &self,
        [row, column]: [usize; 2],
        stiffness: &Mat3<Lanes>,
        visit: &mut impl FnMut(u32, u32, Mat3),
    ) {
        let (arm, turned) = (self.arms[row], stiffness.turned_by(self.arms[column]));
        let [moment, turned, both] =
            &whole([stiffness.moment_at(arm), turned, turned.moment_at(arm)]);
        visit(self.nodes[row][0], self.nodes[column][0], stiffness.sum());
        visit(self.spins[row][0], self.nodes[column][0], moment.sum());
        visit(self.nodes[row][0], self.spins[column][0], turned.sum());
        visit(self.spins[row][0], self.spins[column][0], both.sum());
    }

    /// Visits the blocks of Jᵀ `stiffness` J for the ends on one side.
    #[inline(always)]
    pub fn own_blocks(
        &self,
        side: usize,
        stiffness: &Mat3<Lanes>,
        visit: &mut impl FnMut(u32, u32, Mat3),
    ) {
        let (nodes, spins, arm) = (self.nodes[side], self.spins[side], self.arms[side]);
        if nodes == [NO_NODE; LANES] {
            return;
        }
        if self.is_on_triangles(side) {
            for (lane, end) in (0..LANES).map(|lane| (lane, self.end(side, lane))) {
                end.blended_blocks(&end, &stiffness.lane(lane), &mut |row, column, block| {
                    if row == column {
                        visit(row, column, block)
                    }
                });
            }
            return;
        }
        if self.is_on_one_body(side) {
            return self.summed_blocks([side; 2], stiffness, visit);
        }
        let turned = stiffness.turned_by(arm);
        let [moment, turned, both] =
            &whole([stiffness.moment_at(arm), turned, turned.moment_at(arm)]);
        for (lane, (node, spin)) in nodes.into_iter().zip(spins).enumerate() {
            if node != NO_NODE {
                visit(node, node, stiffness.lane(lane));
            }
            if spin != NO_NODE {
                visit(spin, node, moment.lane(lane));
                visit(node, spin, turned.lane(lane));
                visit(spin, spin, both.lane(lane));
            }
        }
    }

    #[inline(always)]
    pub fn velocity(&self, velocities: &[Vec3]) -> Vec3<Lanes> {
        self.end_velocity(0, velocities) - self.end_velocity(1, velocities)
    }

    #[inline(always)]
    fn end_velocity(&self, side: usize, velocities: &[Vec3]) -> Vec3<Lanes> {
        if self.nodes[side] == [NO_NODE; LANES] {
            return Vec3::zero();
        }
        let (first, second, arm) = (
            Vec3::gather(velocities, self.nodes[side]),
            Vec3::gather(velocities, self.spins[side]),
            self.arms[side],
        );
        if self.is_on_triangles(side) {
            return first * arm.x
                + second * arm.y
                + Vec3::gather(velocities, self.thirds[side]) * arm.z;
        }
        first + second.cross(arm)
    }

    /// Adds an impulse to the first ends and its opposite to the second.
    #[inline(always)]
    pub fn push(&self, impulse: Vec3<Lanes>, sums: &mut [Vec3]) {
        self.push_end(0, impulse, sums);
        self.push_end(1, -impulse, sums);
    }

    #[inline(always)]
    fn push_end(&self, side: usize, impulse: Vec3<Lanes>, sums: &mut [Vec3]) {
        if self.is_on_triangles(side) {
            (impulse * self.arms[side].x).scatter(sums, self.nodes[side]);
            (impulse * self.arms[side].y).scatter(sums, self.spins[side]);
            (impulse * self.arms[side].z).scatter(sums, self.thirds[side]);
        } else if self.is_on_one_body(side) {
            let [force, torque] = &whole([impulse, self.arms[side].cross(impulse)]);
            sums[self.nodes[side][0] as usize] += force.map(Lanes::sum);
            sums[self.spins[side][0] as usize] += torque.map(Lanes::sum);
        } else if self.nodes[side] != [NO_NODE; LANES] {
            impulse.scatter(sums, self.nodes[side]);
            self.arms[side].cross(impulse).scatter(sums, self.spins[side]);
        }
    }
}

impl Vec3<Lanes> {
    #[inline(always)]
    pub(crate) fn gather(values: &[Vec3], [a, b, c, d]: [u32; LANES]) -> Self {
        Self::from_lanes([read(values, a), read(values, b), read(values, c), read(values, d)])
    }

    /// Adds each lane to its node, in order.
    #[inline(always)]
    pub(crate) fn scatter(self, sums: &mut [Vec3], nodes: [u32; LANES]) {
        let lanes = whole(self);
        for (lane, node) in nodes.into_iter().enumerate() {
            if let Some(sum) = sums.get_mut(node as usize) {
                *sum += lanes.lane(lane);
            }
        }
    }
}
