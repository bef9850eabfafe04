//! From the contact tables to the law of each body and of each listed pair.

use rustc_hash::FxHashMap;

use super::check::{Checked, Range, fault};
use super::topology::Form;
use super::values::Seeds;
use super::{Body, ContactModel, Pair, Scene, Shape};
use crate::contact::{
    ContactLaw, FrictionLaw, FrictionNormal, FrictionSmoothing, NormalLaw, PenaltyRules,
};
use crate::dynamics::BodyKind;
use crate::math::Real;

/// The numbers that `penalty` contact alone uses.
pub const PENALTY_KEYS: [&str; 7] = [
    "smoothing",
    "threshold",
    "padding",
    "max_alignment",
    "length_scale",
    "distance_error",
    "distance_scale",
];

/// The values that a number of a contact table may have.
pub fn range_of(key: &str) -> Range {
    match key {
        "exponent" => Range::AtLeast(1.0),
        "dissipation" | "friction" | "viscous_friction" | "smoothing" | "padding" => {
            Range::AtLeast(0.0)
        }
        "threshold" | "distance_error" => Range::Any,
        "max_alignment" => Range::Within(-1.0, 1.0),
        _ => Range::Positive,
    }
}

/// What one table gives.
#[derive(Clone, Default)]
pub struct Choices {
    pub model: Option<ContactModel>,
    pub rigid: Option<bool>,
    pub collider: Option<bool>,
    pub friction_smoothing: Option<FrictionSmoothing>,
    pub friction_normal: Option<FrictionNormal>,
    pub numbers: Vec<(&'static str, f64)>,
}

/// `field` if the body has a pressure field. A number that is not used is zero.
pub fn default_law<T: Real>(model: ContactModel, field: bool) -> ContactLaw<T> {
    let [stiffness, dissipation] = match model {
        ContactModel::Penalty => [1e9, 0.0],
        ContactModel::Nodal => [1e6, 0.0],
        _ => [1e6, 1.0],
    }
    .map(T::of);
    let (zero, [modulus, slab_thickness]) =
        (T::zero(), if field { [1e7, 0.01] } else { [0.0; 2] }.map(T::of));
    ContactLaw {
        model,
        rigid: false,
        collider: true,
        fixed: false,
        normal: NormalLaw { stiffness, exponent: T::of(1.0), dissipation, smoothing: zero },
        friction: FrictionLaw {
            coefficient: T::of(0.5),
            viscous: zero,
            stiction_velocity: zero,
            infinitely_smooth: zero,
        },
        modulus,
        slab_thickness,
        penalty: PenaltyRules::default(),
    }
}

impl Choices {
    /// `law` with this table's values in place, each of which then passes through `seed`.
    pub fn over<T: Real>(
        &self,
        mut law: ContactLaw<T>,
        mut seed: impl FnMut(&str, &mut T),
    ) -> ContactLaw<T> {
        for (key, number) in law.numbers() {
            *number = self
                .numbers
                .iter()
                .find(|given| given.0 == key)
                .map_or(*number, |given| T::of(given.1));
            seed(key, number);
        }
        if let Some(smoothing) = self.friction_smoothing {
            law.friction.infinitely_smooth =
                T::of(f64::from(smoothing == FrictionSmoothing::CInfinity));
        }
        law.penalty.friction_normal = self.friction_normal.unwrap_or(law.penalty.friction_normal);
        ContactLaw {
            model: self.model.unwrap_or(law.model),
            rigid: self.rigid.unwrap_or(law.rigid),
            collider: self.collider.unwrap_or(law.collider),
            ..law
        }
    }
}

impl<T: Real> Seeds<'_, T> {
    /// Seeds a contact value under each of `tables`, unless it is not used.
    fn contact_value(&mut self, tables: &[&[&str]], key: &str, number: &mut T, penalty: bool) {
        let used = match key {
            "stiction_velocity" | "modulus" | "slab_thickness" => number.value() > 0.0,
            "distance_error" | "distance_scale" => penalty && tables.len() == 1,
            _ => penalty || !PENALTY_KEYS.contains(&key),
        };
        for table in tables.iter().filter(|_| used) {
            *number = self.seed(table, key, *number);
        }
    }
}

impl Scene {
    /// A body's model and exponent, which give its stiffness its unit.
    pub(super) fn model_of(&self, body: &Body) -> (ContactModel, f64) {
        let (own, shared) = (&body.contact, &self.contact);
        (
            own.model.or(shared.model).unwrap_or_default(),
            own.exponent.or(shared.exponent).unwrap_or(1.0),
        )
    }

    pub(super) fn body_law<T: Real>(
        &self,
        body: &Body,
        form: &Form,
        seeds: &mut Seeds<T>,
    ) -> ContactLaw<T> {
        let mut law = default_law(self.model_of(body).0, form.field);
        for (table, path) in
            [(&self.contact, &["contact"][..]), (&body.contact, &[&body.name, "contact"])]
        {
            law = table.choices().over(law, |key, number| {
                seeds.contact_value(&[path], key, number, form.in_penalty)
            });
        }
        // A soft body has no pressure field, so it meets itself at points.
        let rigid =
            law.rigid || (body.kind == BodyKind::Soft && law.model == ContactModel::Hydroelastic);
        ContactLaw { rigid, fixed: !body.kind.is_dynamic(), ..law }
    }

    /// The law of the first body's samples against the second, which is also that of any other model.
    pub(super) fn pair_law<T: Real>(
        &self,
        pair: &Pair,
        laws: [&ContactLaw<T>; 2],
        seeds: &mut Seeds<T>,
    ) -> ContactLaw<T> {
        let model = pair.model.unwrap_or(laws[0].model);
        let (mut combined, penalty) =
            (laws[0].combined(laws[1], model), model == ContactModel::Penalty);
        let fits = |law: &ContactLaw<T>| {
            pair.model.is_none_or(|model| law.model == model)
                && pair.exponent.is_none_or(|exponent| law.normal.exponent.value() == exponent)
        };
        // Stiffnesses in different units have no mean.
        if let [(only, true), (_, false)] | [(_, false), (only, true)] =
            laws.map(|law| (law, fits(law)))
        {
            combined.normal = only.normal;
        } else if laws.iter().any(|law| (law.model == ContactModel::Penalty) != penalty) {
            combined.normal = default_law(model, false).normal;
        }
        let [a, b] = &pair.bodies;
        let tables: [&[&str]; 2] =
            [&["pair", a, b], if a == b { &["pair"] } else { &["pair", b, a] }];
        pair.choices()
            .over(combined, |key, number| seeds.contact_value(&tables, key, number, penalty))
    }

    /// Checks that every pair that can touch has one law. `listed` gives the index of each `[[pair]]`.
    pub(super) fn check_laws(&self, listed: &FxHashMap<[u32; 2], usize>) -> Checked {
        let models: Vec<_> = self.bodies.iter().map(|body| self.model_of(body)).collect();
        let clouds: Vec<_> =
            self.bodies.iter().map(|body| body.all_shapes().any(Shape::is_cloud)).collect();
        // Then only the listed pairs of rigid bodies need a look.
        let alike = models.iter().all(|model| *model == models[0])
            && self.refusal(models[0], [false; 2], clouds.contains(&true)).is_none();
        let mut has_pair = vec![false; self.bodies.len()];
        listed.keys().for_each(|pair| has_pair[pair[0] as usize] = true);
        for (a, first) in self.bodies.iter().enumerate() {
            if !first.kind.is_dynamic() || (alike && first.kind == BodyKind::Rigid && !has_pair[a])
            {
                continue;
            }
            for (b, second) in self
                .bodies
                .iter()
                .enumerate()
                .filter(|(b, second)| (first.kind, a) < (second.kind, *b))
            {
                let pair = listed.get(&[a as u32, b as u32]).map(|index| &self.pairs[*index]);
                let (model, exponent) =
                    pair.map_or((None, None), |pair| (pair.model, pair.exponent));
                let refusal = if pair.is_some_and(|pair| pair.collide == Some(false)) {
                    None
                } else if models[a].0 != models[b].0 && model.is_none() {
                    Some(["have different contact models", "the `model` to use"])
                } else if models[a].1 != models[b].1 && exponent.is_none() {
                    Some(["have different contact exponents", "the `exponent` to use"])
                } else {
                    let soft = [first, second].map(|body| body.kind == BodyKind::Soft);
                    self.refusal(
                        (model.unwrap_or(models[a].0), exponent.unwrap_or(models[a].1)),
                        soft,
                        clouds[a] || clouds[b],
                    )
                };
                if let Some([cause, remedy]) = refusal {
                    return fault(
                        format!("body.{a}"),
                        format!(
                            "and `{}` {cause}: add a [[pair]] of them with {remedy}",
                            second.name
                        ),
                    );
                }
            }
        }
        Ok(())
    }

    /// Why a model has no meaning for an ordered pair, and what would have.
    fn refusal(
        &self,
        (model, exponent): (ContactModel, f64),
        soft: [bool; 2],
        cloud: bool,
    ) -> Option<[&'static str; 2]> {
        let (point, either) = ("`model = \"point\"`", "`model = \"point\"` or `\"penalty\"`");
        Some(match model {
            _ if soft[1] && self.dimension() == 2 => [
                "are both soft, and in the plane soft bodies cannot touch each other",
                "`collide = false`",
            ],
            ContactModel::Penalty if exponent != 1.0 => {
                ["have `penalty` contact, which has no `exponent`", "`exponent = 1`"]
            }
            ContactModel::Penalty => return None,
            _ if cloud => [
                "meet at points or a polyline, which need `penalty` contact",
                "`model = \"penalty\"`",
            ],
            ContactModel::Nodal if !soft[0] => {
                ["have `nodal` contact, which needs a soft body", point]
            }
            ContactModel::Nodal if soft[1] => {
                ["have `nodal` contact, which two soft bodies cannot have", either]
            }
            ContactModel::Hydroelastic if soft[0] => {
                ["have `hydroelastic` contact, which a soft body cannot have", either]
            }
            _ => return None,
        })
    }
}
