//! From the contact tables to the law of each body and of each listed pair.

use rustc_hash::FxHashMap;

use super::check::{Checked, Range, fault};
use super::values::Seeds;
use super::{Body, ContactModel, Pair, Scene};
use crate::contact::{ContactLaw, FrictionSmoothing};
use crate::dynamics::BodyKind;
use crate::math::Real;

/// The numbers of a contact table and their ranges, in the order of `ContactLaw::numbers`.
pub const KEYS: [(&str, Range); 8] = [
    ("stiffness", Range::Positive),
    ("exponent", Range::AtLeast(1.0)),
    ("dissipation", Range::AtLeast(0.0)),
    ("friction", Range::AtLeast(0.0)),
    ("viscous_friction", Range::AtLeast(0.0)),
    ("stiction_velocity", Range::Positive),
    ("modulus", Range::Positive),
    ("slab_thickness", Range::Positive),
];
const EXPONENT: usize = 1;
/// From here on, a number is zero where it is not used.
const STICTION: usize = 5;
pub const SLAB: usize = 7;

/// What one table gives.
#[derive(Clone, Copy)]
pub struct Choices {
    pub model: Option<ContactModel>,
    pub rigid: Option<bool>,
    pub smoothing: Option<FrictionSmoothing>,
    pub numbers: [Option<f64>; 8],
}

/// `field` if the body has a pressure field.
fn default_numbers(model: ContactModel, field: bool) -> [f64; 8] {
    let [modulus, slab] = if field { [1e7, 0.01] } else { [0.0; 2] };
    [1e6, 1.0, if model == ContactModel::Nodal { 0.0 } else { 1.0 }, 0.5, 0.0, 0.0, modulus, slab]
}

impl Choices {
    /// `inherited` with this table's values in place, each seeded under every one of `paths`.
    fn over<T: Real>(
        &self,
        inherited: ContactLaw<T>,
        paths: &[&[&str]],
        seeds: &mut Seeds<T>,
    ) -> ContactLaw<T> {
        let mut numbers = inherited.numbers();
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = self.numbers[index].map_or(*number, T::of);
            if index < STICTION || number.value() > 0.0 {
                *number = paths
                    .iter()
                    .fold(*number, |number, table| seeds.seed(table, KEYS[index].0, number));
            }
        }
        let smooth = self
            .smoothing
            .map(|smoothing| T::of(f64::from(smoothing == FrictionSmoothing::CInfinity)));
        ContactLaw::new(
            self.model.unwrap_or(inherited.model),
            self.rigid.unwrap_or(inherited.rigid),
            numbers,
            smooth.unwrap_or(inherited.friction.infinitely_smooth),
        )
    }
}

impl Scene {
    /// A body's model and exponent, which give its stiffness its unit.
    pub(super) fn form(&self, body: &Body) -> (ContactModel, f64) {
        let (own, shared) = (&body.contact, &self.contact);
        (
            own.model.or(shared.model).unwrap_or_default(),
            own.exponent.or(shared.exponent).unwrap_or(1.0),
        )
    }

    pub(super) fn body_law<T: Real>(
        &self,
        body: &Body,
        field: bool,
        seeds: &mut Seeds<T>,
    ) -> ContactLaw<T> {
        let defaults = ContactLaw::new(
            ContactModel::default(),
            false,
            default_numbers(self.form(body).0, field).map(T::of),
            T::zero(),
        );
        let shared = self.contact.choices().over(defaults, &[&["contact"]], seeds);
        body.contact.choices().over(shared, &[&[&body.name, "contact"]], seeds)
    }

    pub(super) fn pair_law<T: Real>(
        &self,
        pair: &Pair,
        laws: [&ContactLaw<T>; 2],
        seeds: &mut Seeds<T>,
    ) -> ContactLaw<T> {
        let mut combined = laws[0].combined(laws[1], pair.model.unwrap_or(laws[0].model));
        let fits = |law: &ContactLaw<T>| {
            pair.model.is_none_or(|model| law.model == model)
                && pair.exponent.is_none_or(|exponent| law.normal.exponent.value() == exponent)
        };
        if let [(only, true), (_, false)] | [(_, false), (only, true)] =
            laws.map(|law| (law, fits(law)))
        {
            // Stiffnesses in different units have no mean.
            combined.normal = only.normal;
        }
        let [a, b] = &pair.bodies;
        pair.choices().over(combined, &[&["pair", a, b], &["pair", b, a]], seeds)
    }

    /// Checks that every pair that can touch has one law. `listed` gives the index of each `[[pair]]`.
    pub(super) fn check_laws(&self, listed: &FxHashMap<[u32; 2], usize>) -> Checked {
        let forms: Vec<_> = self.bodies.iter().map(|body| self.form(body)).collect();
        let plain = forms.iter().all(|form| *form == forms[0] && form.0 != ContactModel::Nodal)
            && self.pairs.iter().all(|pair| pair.model != Some(ContactModel::Nodal));
        for (a, first) in self.bodies.iter().enumerate() {
            if !first.kind.is_dynamic() || (plain && first.kind == BodyKind::Rigid) {
                continue;
            }
            for (b, second) in self
                .bodies
                .iter()
                .enumerate()
                .filter(|(b, second)| (first.kind, a) < (second.kind, *b))
            {
                let pair = listed.get(&[a as u32, b as u32]).map(|index| &self.pairs[*index]);
                let (model, exponent) = pair
                    .map_or((None, None), |pair| (pair.model, pair.choices().numbers[EXPONENT]));
                let (cause, remedy) = if pair.is_some_and(|pair| pair.collide == Some(false)) {
                    continue;
                } else if second.kind == BodyKind::Soft {
                    ("are both soft, and soft bodies cannot touch each other", "`collide = false`")
                } else if forms[a].0 != forms[b].0 && model.is_none() {
                    ("have different contact models", "the `model` to use")
                } else if forms[a].1 != forms[b].1 && exponent.is_none() {
                    ("have different contact exponents", "the `exponent` to use")
                } else if model.unwrap_or(forms[a].0) == ContactModel::Nodal
                    && first.kind != BodyKind::Soft
                {
                    ("have `nodal` contact, which needs a soft body", "`model = \"point\"`")
                } else if model.unwrap_or(forms[a].0) == ContactModel::Hydroelastic
                    && first.kind == BodyKind::Soft
                {
                    (
                        "have `hydroelastic` contact, which a soft body cannot have",
                        "`model = \"point\"`",
                    )
                } else {
                    continue;
                };
                return fault(
                    format!("body.{a}"),
                    format!("and `{}` {cause}: add a [[pair]] of them with {remedy}", second.name),
                );
            }
        }
        Ok(())
    }
}
