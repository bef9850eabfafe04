//! From the contact tables to the law of each body and of each listed pair.

use rustc_hash::FxHashMap;

use super::topology::Form;
use super::validate::{Checked, Range, fault};
use super::values::Seeds;
use super::{Body, Cone, ContactModel, Pair, Scene, Shape, Units};
use crate::contact::{
    Breakaway, ContactLaw, FrictionLaw, FrictionNormal, FrictionSmoothing, Losses, NormalLaw,
    PenaltyRules, SoftConstraint,
};
use crate::dynamics::{BodyKind, Model};
use crate::math::Real;

pub const SOLREF: [&str; 2] = ["solref.0", "solref.1"];
pub const SOLIMP: [&str; 5] = ["solimp.0", "solimp.1", "solimp.2", "solimp.3", "solimp.4"];

/// The values that a number of a contact table may have.
pub fn range_of(key: &str) -> Range {
    match key {
        "exponent" | "solimp.4" => Range::AtLeast(1.0),
        "dissipation" | "damping" | "friction" | "static_friction" | "viscous_friction"
        | "smoothing" | "padding" | "shear_modulus" => Range::AtLeast(0.0),
        "threshold" | "distance_error" | "solref.0" | "solref.1" => Range::Any,
        "max_alignment" => Range::Within(-1.0, 1.0),
        "restitution" | "solimp.0" | "solimp.1" => Range::Within(0.0, 1.0),
        "solimp.3" => Range::Between(0.0, 1.0),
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
    pub cone: Option<Cone>,
    pub numbers: Vec<(&'static str, f64)>,
    /// Of `solref` and of `solimp`.
    pub lengths: [Option<usize>; 2],
}

fn default_exponent(model: ContactModel) -> f64 {
    if matches!(model, ContactModel::Impact | ContactModel::Volume) { 2.1 } else { 1.0 }
}

/// The length, to the power of the exponent, that a model's default stiffness is for.
fn stiffness_length(model: ContactModel, units: &Units) -> f64 {
    match model {
        ContactModel::Impact | ContactModel::Poisson | ContactModel::Volume => units.millimetre(),
        _ => units.length.in_si_unit(),
    }
}

/// In a scene's units. `field` if the body has a pressure field; a number that is not used may be zero.
pub fn default_law<T: Real>(
    (model, exponent): (ContactModel, f64),
    field: bool,
    units: &Units,
) -> ContactLaw<T> {
    use ContactModel::*;
    let [metre, _, newton, second] = units.of_si();
    let (pascal, speed) = (newton / (metre * metre), metre / second);
    let stiffness = match model {
        Penalty => 1e9 * pascal,
        Nodal => 1e6 * metre / (second * second),
        Impact | Volume => 1e3 * newton,
        Poisson => 5e3 * newton,
        _ => 1e6 * newton,
    };
    let [friction, transition] = match model {
        Impact | Poisson | Volume => [0.2, 2e-4],
        Regularized => [1.0, 1e-2],
        _ => [0.5, 1e-2],
    };
    let [damping, damping_depth] = if model == Volume { [1e3, 1e-6] } else { [1e2, 1e-4] };
    let (zero, [modulus, slab_thickness]) =
        (T::zero(), if field { [1e7 * pascal, 0.01 * metre] } else { [0.0; 2] }.map(T::of));
    let stiffness = stiffness / stiffness_length(model, units).powf(exponent);
    ContactLaw {
        model,
        rigid: false,
        collider: true,
        fixed: false,
        normal: NormalLaw::spring(T::of(stiffness), T::of(exponent)),
        losses: Losses {
            dissipation: T::of(if matches!(model, Penalty | Nodal) { 0.0 } else { 1.0 / speed }),
            damping: T::of(damping * newton / speed),
            damping_depth: T::of(damping_depth * metre),
            restitution: T::of(if model == Ideal { 0.0 } else { 0.8 }),
            transition_velocity: T::of(1e-3 * speed),
        },
        friction: FrictionLaw {
            coefficient: T::of(friction),
            viscous: zero,
            stiction_velocity: zero,
            infinitely_smooth: zero,
            pyramid: T::of(f64::from(model == Regularized)),
        },
        breakaway: Breakaway {
            given: false,
            coefficient: T::of(friction),
            velocity: T::of(transition * speed),
        },
        modulus,
        layer: [1.6e11 * pascal, 1.6e11 * pascal, metre].map(T::of),
        slab_thickness,
        penalty: PenaltyRules::usual(metre),
        constraint: SoftConstraint {
            solref: [0.02 * second, 1.0].map(T::of),
            solimp: [0.9, 0.95, 1e-3 * metre, 0.5, 2.0].map(T::of),
        },
    }
    .finished()
}

impl Choices {
    /// `law` with this table's values in place, each of which then passes through `seed`.
    pub fn over<T: Real>(
        &self,
        mut law: ContactLaw<T>,
        mut seed: impl FnMut(&str, &mut T),
    ) -> ContactLaw<T> {
        let given = |key: &str| {
            self.numbers.iter().find(|given| given.0 == key).map(|given| T::of(given.1))
        };
        let excess = law.breakaway.coefficient - law.friction.coefficient;
        let (follows, mut friction) = (!law.breakaway.given, T::zero());
        for (key, number) in law.numbers() {
            let inherited =
                if key == "static_friction" && follows { friction + excess } else { *number };
            *number = given(key).unwrap_or(inherited);
            seed(key, number);
            friction = if key == "friction" { *number } else { friction };
        }
        law.breakaway.given |= given("static_friction").is_some();
        if let Some(cone) = self.cone {
            law.friction.pyramid = T::of(f64::from(cone == Cone::Pyramid));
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
        .finished()
    }
}

impl<T: Real> Seeds<'_, T> {
    /// Seeds a contact value under each of `tables`, unless none of `models` uses it.
    fn contact_value(
        &mut self,
        tables: &[&[&str]],
        key: &str,
        number: &mut T,
        models: &[ContactModel],
    ) {
        let exists = match key {
            "stiction_velocity" | "modulus" | "slab_thickness" | "bulk_modulus" | "layer_depth" => {
                number.value() > 0.0
            }
            "shear_modulus" => number.value() > 0.0 || tables.len() == 1,
            "distance_error" | "distance_scale" => tables.len() == 1,
            _ => true,
        };
        if exists && models.iter().any(|model| model.uses(key)) {
            tables.iter().for_each(|table| *number = self.seed(table, key, *number));
        }
    }
}

impl Scene {
    /// A body's model and exponent, which give its stiffness its unit.
    pub(super) fn model_of(&self, body: &Body) -> (ContactModel, f64) {
        let (own, shared) = (&body.contact, &self.contact);
        let model = own.model.or(shared.model).unwrap_or_default();
        let exponent = own.exponent.or(shared.exponent).filter(|_| model.uses("exponent"));
        (model, exponent.unwrap_or(default_exponent(model)))
    }

    pub(super) fn body_law<T: Real>(
        &self,
        body: &Body,
        form: &Form,
        seeds: &mut Seeds<T>,
    ) -> ContactLaw<T> {
        let (model, exponent) = self.model_of(body);
        let mut law = default_law((model, exponent), form.field, &self.units);
        for (table, path) in
            [(&self.contact, &["contact"][..]), (&body.contact, &[&body.name, "contact"])]
        {
            law = table
                .choices()
                .over(law, |key, number| seeds.contact_value(&[path], key, number, &form.models));
        }
        if body.contact.stiffness.or(self.contact.stiffness).is_none() {
            // The default is for a set length, so it changes with the exponent.
            let unit = T::of(stiffness_length(model, &self.units));
            law.normal.stiffness =
                law.normal.stiffness * unit.pow(-law.normal.exponent + law.normal.exponent.value());
        }
        // A soft body has no pressure field, so it meets itself at points.
        let rigid = law.rigid || (body.kind == BodyKind::Soft && model.has_fields());
        self.in_its_dimension(ContactLaw { rigid, fixed: !body.kind.is_dynamic(), ..law })
    }

    /// In the plane friction has one direction, so all cones are the same.
    fn in_its_dimension<T: Real>(&self, mut law: ContactLaw<T>) -> ContactLaw<T> {
        law.friction.pyramid = law.friction.pyramid * f64::from(self.dimension() == 3);
        law
    }

    /// The law of the first body's samples against the second, which is also that of any other model.
    pub(super) fn pair_law<T: Real>(
        &self,
        pair: &Pair,
        laws: [&ContactLaw<T>; 2],
        seeds: &mut Seeds<T>,
    ) -> ContactLaw<T> {
        let model = pair.model.unwrap_or(laws[0].model);
        let mut combined = laws[0].combined(laws[1], model);
        let fits = |law: &ContactLaw<T>| {
            pair.model.is_none_or(|model| law.model == model)
                && pair.exponent.is_none_or(|exponent| law.normal.exponent.value() == exponent)
        };
        let hunt_crossley = |model| {
            matches!(model, ContactModel::Point | ContactModel::Nodal | ContactModel::Hydroelastic)
        };
        let foreign = |law: &&ContactLaw<T>| {
            law.model != model && !(hunt_crossley(law.model) && hunt_crossley(model))
        };
        // Stiffnesses in different units have no mean.
        let source = match laws.map(|law| (law, fits(law))) {
            [(only, true), (_, false)] | [(_, false), (only, true)] => *only,
            _ if laws.iter().any(foreign) => default_law(
                (model, pair.exponent.unwrap_or(default_exponent(model))),
                false,
                &self.units,
            ),
            _ => combined,
        };
        (combined.normal, combined.losses, combined.constraint) =
            (source.normal, source.losses, source.constraint);
        let [a, b] = &pair.bodies;
        let tables: [&[&str]; 2] =
            [&["pair", a, b], if a == b { &["pair"] } else { &["pair", b, a] }];
        self.in_its_dimension(
            pair.choices()
                .over(combined, |key, number| seeds.contact_value(&tables, key, number, &[model])),
        )
    }

    /// Checks that every pair that can touch has one law. `listed` gives the index of each `[[pair]]`.
    pub(super) fn check_laws(&self, built: &Model, listed: &FxHashMap<[u32; 2], usize>) -> Checked {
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
                let refusal = if !built.may_touch([a as u32, b as u32]) {
                    None
                } else if models[a].0 != models[b].0 && model.is_none() {
                    Some(["have different contact models", "the `model` to use"])
                } else if models[a].0 == models[b].0
                    && models[a].1 != models[b].1
                    && exponent.is_none()
                {
                    Some(["have different contact exponents", "the `exponent` to use"])
                } else {
                    let soft = [first, second].map(|body| body.kind == BodyKind::Soft);
                    let law = built.law(&built.parameters, [a as u32, b as u32]);
                    self.refusal((law.model, law.normal.exponent), soft, clouds[a] || clouds[b])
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
            ContactModel::Volume if soft[0] => {
                ["have `volume` contact, which a soft body cannot have", either]
            }
            _ => return None,
        })
    }
}
