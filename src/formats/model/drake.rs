//! Drake's tags, which both formats have: contact values, soft links and collision filters.

use rustc_hash::FxHashSet;

use super::frames::Scope;
use super::reader::Reader;
use super::xml::Element;
use super::{Contact, Deformable};
use crate::energy::MaterialModel;
use crate::error::{Error, Result, refuse, suggestion};

const MOST_FILTERED_PAIRS: usize = 1_000_000;

/// A group of links, and the groups that they pass through. All are names in the whole file.
pub struct Filter {
    place: String,
    members: Vec<String>,
    member_groups: Vec<String>,
    ignored: Vec<String>,
}

/// The contact values of a `<collision>`.
pub fn contact(collision: &Element) -> Result<Contact> {
    let Some(tags) = collision.find("drake:proximity_properties") else {
        return Ok(Contact::default());
    };
    // These serve Drake's meshes and solver, and are no physics.
    tags.pass_over(&["drake:mesh_resolution_hint", "drake:hydroelastic_margin"]);
    let compliant = match ["drake:compliant_hydroelastic", "drake:rigid_hydroelastic"]
        .map(|tag| tags.find(tag).is_some())
    {
        [true, true] => return Err(tags.fault("is both compliant and rigid")),
        [compliant, rigid] => (compliant || rigid).then_some(compliant),
    };
    let (at_rest, sliding) = (tags.number("drake:mu_static")?, tags.number("drake:mu_dynamic")?);
    let friction = sliding.or(at_rest);
    Ok(Contact {
        compliant,
        modulus: tags.number("drake:hydroelastic_modulus")?.filter(|_| compliant == Some(true)),
        slab_thickness: tags.number("drake:slab_thickness")?,
        // Drake puts two bodies' springs in series, and ours take their mean.
        stiffness: tags.number("drake:point_contact_stiffness")?.map(|stiffness| 0.5 * stiffness),
        dissipation: tags.number("drake:hunt_crossley_dissipation")?,
        friction,
        static_friction: at_rest.filter(|_| at_rest != friction),
    })
}

/// The material of a link that is soft. The defaults are Drake's.
pub fn deformable(link: &Element) -> Result<Option<Deformable>> {
    let Some(tags) = link.find("drake:deformable_properties") else { return Ok(None) };
    tags.pass_over_if("drake:mass_damping", 0.0);
    let model = match tags.word("drake:material_model") {
        None | Some((_, "linear_corotated" | "corotated")) => MaterialModel::Corotated,
        Some((_, "neohookean")) => MaterialModel::StableNeoHookean,
        Some((_, "linear")) => MaterialModel::Linear,
        Some((tag, other)) => {
            return Err(tag.fault(format!(
                "is `{other}`, and not corotated, linear_corotated, neohookean or linear"
            )));
        }
    };
    Ok(Some(Deformable {
        model,
        young: tags.number("drake:youngs_modulus")?.unwrap_or(1e8),
        poisson: tags.number("drake:poissons_ratio")?.unwrap_or(0.49),
        density: tags.number("drake:mass_density")?.unwrap_or(1500.0),
        damping: tags.number("drake:stiffness_damping")?.unwrap_or(0.0),
    }))
}

impl Reader<'_> {
    pub fn read_filters(&mut self, model: &Element, scope: &Scope) -> Result<()> {
        for group in model.all(&["drake:collision_filter_group"]) {
            let names = |tag: &str, key: &str| -> Vec<_> {
                group
                    .all(&[tag])
                    .map(|one| scope.name(one.attribute(key).unwrap_or(one.content())))
                    .collect()
            };
            let idle = group.flag("ignore")? == Some(true);
            let filter = Filter {
                place: group.place(),
                members: names("drake:member", "link").into_iter().filter(|_| !idle).collect(),
                member_groups: names("drake:member_group", "name")
                    .into_iter()
                    .filter(|_| !idle)
                    .collect(),
                ignored: names("drake:ignored_collision_filter_group", "name"),
            };
            if self.filters.insert(scope.name(group.need_attribute("name")?), filter).is_some() {
                return Err(group.fault("has the name of another"));
            }
        }
        Ok(())
    }

    /// The links of a group, and of the groups in it.
    fn filter_members(&self, group: &str, place: &str) -> Result<Vec<usize>> {
        let (mut waiting, mut seen, mut links) = (vec![group], FxHashSet::default(), Vec::new());
        while let Some(name) = waiting.pop() {
            let filter = self.filters.get(name).ok_or_else(|| {
                let hint = suggestion(name, self.filters.keys().map(String::as_str));
                Error::Input(format!("{place}: no collision filter group is named `{name}`{hint}"))
            })?;
            if seen.insert(name) {
                waiting.extend(filter.member_groups.iter().map(String::as_str));
                for member in &filter.members {
                    links.extend(self.frames.link(member, &filter.place)?);
                }
            }
        }
        Ok(links)
    }

    pub fn filtered_pairs(&self) -> Result<Vec<[usize; 2]>> {
        let mut pairs = Vec::new();
        for (name, Filter { place, ignored, .. }) in &self.filters {
            let own = self.filter_members(name, place)?;
            for other in ignored {
                let theirs = self.filter_members(other, place)?;
                if pairs.len() + own.len() * theirs.len() > MOST_FILTERED_PAIRS {
                    refuse!(
                        "{place}: the filtered pairs are over the limit of {MOST_FILTERED_PAIRS}"
                    );
                }
                pairs.extend(own.iter().flat_map(|a| theirs.iter().map(|b| [*a, *b])));
            }
        }
        Ok(pairs)
    }
}
