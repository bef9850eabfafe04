//! Makes a model's links fit to be bodies: posed, each with a mass, and each with one contact law.

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::{Matrix3, Translation3, UnitQuaternion, Vector3};

use super::Include;
use crate::dynamics::JointKind;
use crate::error::{Result, refuse, suggestion};
use crate::formats::ModelFile;
use crate::formats::model::{Axis, Collision, Contact, Joint, Link, Mass, Placement};
use crate::math::DisjointSets;

/// The mass of a link that has none between moving joints, over the least mass beside it.
const SLIGHT: f64 = 1e-4;

fn has_one_coordinate(joint: &Joint) -> bool {
    matches!(joint.kind, JointKind::Revolute | JointKind::Prismatic)
}

/// Moves the model to its place, and each joint to its start.
pub fn pose(model: &mut ModelFile, include: &Include, metre: f64) -> Result<()> {
    let whole = include.motion(model, metre)?;
    for (name, start) in &include.joints {
        let movable = || {
            model
                .joints
                .iter()
                .filter(|joint| has_one_coordinate(joint))
                .map(|joint| joint.name.as_str())
        };
        let Some(index) =
            model.joints.iter().position(|joint| has_one_coordinate(joint) && joint.name == *name)
        else {
            refuse!(
                "no revolute or prismatic joint is named `{name}`{}",
                suggestion(name, movable())
            );
        };
        let joint = &mut model.joints[index];
        joint.start = Some(if joint.kind == JointKind::Prismatic { start / metre } else { *start });
    }
    let (mut children, mut is_child) =
        (vec![Vec::new(); model.links.len() + 1], vec![false; model.links.len()]);
    for (index, joint) in model.joints.iter_mut().enumerate() {
        let nearest = joint.axis.limits.map(|[low, high]| 0f64.max(low).min(high));
        joint.start =
            joint.start.or(nearest).filter(|start| *start != 0.0 && has_one_coordinate(joint));
        children[joint.parent.map_or(0, |parent| parent + 1)].push(index);
        is_child[joint.child] = true;
    }
    // By link, after the world: how the joints have moved it.
    let mut motions = vec![None; children.len()];
    let roots = (0..is_child.len()).filter(|link| !is_child[*link]).chain(0..is_child.len());
    for root in [0].into_iter().chain(roots.map(|link| link + 1)) {
        let mut waiting = if motions[root].is_none() { vec![(root, whole)] } else { Vec::new() };
        motions[root].get_or_insert(whole);
        while let Some((parent, motion)) = waiting.pop() {
            for &index in &children[parent] {
                let joint = &mut model.joints[index];
                let step = joint.axis.direction * joint.start.unwrap_or(0.0);
                let own = match joint.kind {
                    _ if joint.start.is_none() => motion,
                    JointKind::Prismatic => motion * Translation3::from(step),
                    _ => {
                        motion
                            * Placement::rotation_wrt_point(
                                UnitQuaternion::new(step),
                                joint.anchor.into(),
                            )
                    }
                };
                match motions[joint.child + 1] {
                    None => waiting.push((joint.child + 1, *motions[joint.child + 1].insert(own))),
                    Some(other) if (other.to_matrix() - own.to_matrix()).amax() > 1e-9 => {
                        refuse!(
                            "{}: `{}` closes a loop, which the joints' start coordinates would open",
                            joint.place,
                            joint.name
                        );
                    }
                    Some(_) => {}
                }
                joint.anchor = own.transform_point(&joint.anchor.into()).coords;
                joint.axis.direction = own.rotation * joint.axis.direction;
            }
        }
    }
    for (link, motion) in model.links.iter_mut().zip(&motions[1..]) {
        link.placement = motion.unwrap_or(whole) * link.placement;
    }
    // Equal limits leave no motion.
    for joint in model.joints.iter_mut().filter(|joint| {
        has_one_coordinate(joint) && joint.axis.limits.is_some_and(|[low, high]| low == high)
    }) {
        model.notes.push(format!(
            "{}: the limits of `{}` are equal, so it is fixed",
            joint.place, joint.name
        ));
        (joint.kind, joint.start, joint.axis) = (JointKind::Fixed, None, Axis::default());
    }
    Ok(())
}

/// Sets of the links that fixed joints hold together, and `with_ground`, to that: the last index.
fn welds(model: &ModelFile, with_ground: bool) -> Vec<usize> {
    let (ground, mut sets) = (model.links.len(), DisjointSets::new(model.links.len() + 1));
    (0..ground)
        .filter(|link| with_ground && model.links[*link].fixed)
        .for_each(|link| sets.join(link, ground));
    for joint in model
        .joints
        .iter()
        .filter(|joint| joint.kind == JointKind::Fixed && (with_ground || joint.parent.is_some()))
    {
        sets.join(joint.parent.unwrap_or(ground), joint.child);
    }
    (0..=ground).map(|link| sets.root(link)).collect()
}

fn is_massless(link: &Link) -> bool {
    matches!(link.mass, Mass::None) && link.deformable.is_none() && !link.fixed
}

/// Fixes the links that are welded to the ground, and merges each that has no mass into one that it is
/// welded to. It gives a marker for each of those: its name, its link and its position there.
pub fn simplify(model: &mut ModelFile, fixed: bool) -> Vec<(String, usize, Vector3<f64>)> {
    let mut is_root = vec![fixed; model.links.len()];
    model.joints.iter().for_each(|joint| is_root[joint.child] = false);
    model.links.iter_mut().zip(is_root).for_each(|(link, is_root)| link.fixed |= is_root);
    let (sets, wholes, count) = (welds(model, true), welds(model, false), model.links.len());
    model.links.iter_mut().zip(wholes).for_each(|(link, whole)| link.whole = whole);
    (0..count).for_each(|link| model.links[link].fixed = sets[link] == sets[count]);

    let mut hosts = vec![None; count + 1];
    for link in (0..count).filter(|link| !is_massless(&model.links[*link])).chain(0..count) {
        hosts[sets[link]].get_or_insert(link);
    }
    let host =
        |link: usize| hosts[sets[link]].filter(|_| is_massless(&model.links[link])).unwrap_or(link);
    let (hosts, mut markers): (Vec<_>, _) = ((0..count).map(host).collect(), Vec::new());
    let stays: Vec<_> = (0..count).filter(|link| hosts[*link] == *link).collect();
    let renumbered = |link: usize| stays.partition_point(|other| *other < hosts[link]);
    for link in (0..count).filter(|link| hosts[*link] != *link) {
        let (mut guest, host) =
            (std::mem::take(&mut model.links[link]), &mut model.links[hosts[link]]);
        let into_host = host.placement.inverse() * guest.placement;
        let solids = guest
            .collisions
            .iter_mut()
            .map(|one| &mut one.solid)
            .chain(guest.visuals.iter_mut().map(|one| &mut one.solid));
        solids.for_each(|solid| solid.placement = into_host * solid.placement);
        host.collisions.append(&mut guest.collisions);
        host.visuals.append(&mut guest.visuals);
        markers.push((guest.name, renumbered(link), into_host.translation.vector));
    }
    model.links = stays.iter().map(|link| std::mem::take(&mut model.links[*link])).collect();
    model.apart.iter_mut().flatten().for_each(|link| *link = renumbered(*link));
    model.joints.retain_mut(|joint| {
        (joint.parent, joint.child) = (joint.parent.map(renumbered), renumbered(joint.child));
        let moves = |link: usize| !model.links[link].fixed;
        joint.parent != Some(joint.child) && (moves(joint.child) || joint.parent.is_some_and(moves))
    });
    weigh(model);
    markers
}

/// Gives a mass to each link that still has none.
fn weigh(model: &mut ModelFile) {
    for link in model.links.iter_mut().filter(|link| !link.fixed && !link.collisions.is_empty()) {
        if let Mass::Given { mass, inertia, centre } = link.mass
            && inertia == Matrix3::zeros()
            && centre == Vector3::zeros()
        {
            link.mass = Mass::Uniform(mass);
            model.notes.push(format!(
                "{}: `{}` has no inertia, so it is given that of its collisions",
                link.place, link.name
            ));
        } else if matches!(link.mass, Mass::Given { inertia, .. } if inertia == Matrix3::zeros()) {
            model.notes.push(format!(
                "{}: `{}` has no inertia, so it is a point mass",
                link.place, link.name
            ));
        }
    }
    let given = model.links.iter().filter_map(|link| match link.mass {
        Mass::Given { mass, inertia, .. } if !link.fixed => Some([mass, inertia.trace() / 3.0]),
        _ => None,
    });
    let least =
        given.filter(|[_, moment]| *moment > 0.0).reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1])]);
    let [mass, moment] = least.unwrap_or([1.0, 1e-3]).map(|least| SLIGHT * least);
    for link in model.links.iter_mut().filter(|link| is_massless(link)) {
        let remedy;
        (link.mass, remedy) = match link.collisions.is_empty() {
            true => (
                Mass::Given {
                    mass,
                    centre: Vector3::zeros(),
                    inertia: Matrix3::identity() * moment,
                },
                format!("{mass:.1e} kg"),
            ),
            false => (Mass::Density(1000.0), "the density of water".into()),
        };
        model.notes.push(format!(
            "{}: `{}` moves but has no mass, so it is given {remedy}",
            link.place, link.name
        ));
    }
}

/// A body has one contact law, so a link whose collisions differ becomes welded bodies that share its mass.
pub fn divide(model: &mut ModelFile) {
    for index in 0..model.links.len() {
        let link = &mut model.links[index];
        let mut kinds: Vec<Vec<_>> = Vec::new();
        for collision in std::mem::take(&mut link.collisions) {
            match kinds
                .iter_mut()
                .find(|kind: &&mut Vec<Collision>| kind[0].contact == collision.contact)
            {
                Some(kind) => kind.push(collision),
                None => kinds.push(vec![collision]),
            }
        }
        let (count, mut kinds) = (kinds.len(), kinds.into_iter());
        link.collisions = kinds.next().unwrap_or_default();
        if count < 2 {
            continue;
        }
        match &mut link.mass {
            Mass::Given { mass, inertia, .. } => {
                (*mass, *inertia) = (*mass / count as f64, *inertia / count as f64)
            }
            Mass::Uniform(mass) => *mass /= count as f64,
            _ => {}
        }
        let first = Link { visuals: Vec::new(), collisions: Vec::new(), ..link.clone() };
        let Link { name, place, .. } = &first;
        model.notes.push(format!(
            "{place}: the collisions of `{name}` differ in their contact, so it is {count} welded bodies that share its mass: `{name}`, `{name}/2` and so on"
        ));
        let filtered: Vec<_> =
            model.apart.iter().copied().filter(|pair| pair.contains(&index)).collect();
        for (collisions, number) in kinds.zip(2..) {
            let (name, child) = (format!("{name}/{number}"), model.links.len());
            model.apart.extend(
                filtered
                    .iter()
                    .map(|pair| pair.map(|link| if link == index { child } else { link })),
            );
            let (anchor, axis) = (first.placement.translation.vector, Axis::default());
            let weld = Joint {
                name: name.clone(),
                place: place.clone(),
                kind: JointKind::Fixed,
                parent: Some(index),
                child,
                anchor,
                axis,
                start: None,
            };
            model.joints.extend((!first.fixed).then_some(weld));
            model.links.push(Link { name, collisions, ..first.clone() });
        }
    }
}

/// Takes the friction off each ground that [has no limit](Contact::NO_LIMIT), and gives the friction of
/// each pair of that and a link that has its own. Where other frictions differ, it adds a note.
pub fn grips(model: &mut ModelFile) -> Vec<([usize; 2], f64)> {
    let friction = |link: &Link| link.collisions.first()?.contact.friction;
    let is_ground = |link: &Link| link.fixed && friction(link) >= Some(Contact::NO_LIMIT);
    let (grounds, others): (Vec<_>, Vec<_>) =
        (0..model.links.len()).partition(|link| is_ground(&model.links[*link]));
    let own = others
        .iter()
        .filter(|link| !model.links[**link].fixed)
        .filter_map(|&link| Some((link, friction(&model.links[link])?)));
    let grips = own
        .flat_map(|(link, friction)| {
            grounds.iter().map(move |&ground| ([link.min(ground), link.max(ground)], friction))
        })
        .collect();
    let at_points = others
        .iter()
        .map(|link| &model.links[*link])
        .filter(|link| link.collisions.iter().all(|one| one.contact.compliant.is_none()));
    let mut given = at_points.filter_map(|link| Some((link, friction(link)?)));
    if let Some((first, value)) = given.next()
        && let Some((other, _)) = given.find(|other| other.1 != value)
    {
        model.notes.push(format!(
            "{}: the friction of `{}` differs from that of `{}`. A pair has their geometric mean, and not Gazebo's minimum or Drake's harmonic mean, unless a [[pair]] sets it",
            other.place, other.name, first.name
        ));
    }
    for ground in grounds {
        model.links[ground]
            .collisions
            .iter_mut()
            .for_each(|collision| collision.contact.friction = None);
    }
    grips
}

/// The pairs that must be listed to pass through each other: those that the file filters, that are
/// welded together, or whose welded wholes a joint connects.
pub fn apart(model: &ModelFile) -> BTreeSet<[usize; 2]> {
    let (links, mut members) = (&model.links, BTreeMap::<_, Vec<_>>::new());
    (0..links.len())
        .filter(|link| !links[*link].collisions.is_empty())
        .for_each(|link| members.entry(links[link].whole).or_default().push(link));
    let whole = |link: usize| members.get(&links[link].whole).cloned().unwrap_or_default();
    let ends: BTreeSet<_> =
        model.joints.iter().filter_map(|joint| Some([joint.parent?, joint.child])).collect();
    let wholes: BTreeSet<_> = ends.iter().map(|pair| pair.map(whole)).collect();
    let near = wholes.iter().flat_map(|[own, theirs]| {
        own.iter().flat_map(move |a| theirs.iter().map(move |b| [*a, *b]))
    });
    let needed = near.chain(model.apart.iter().copied()).filter(|&[a, b]| {
        let [own, theirs] = [&links[a], &links[b]];
        let untouching = own.collisions.is_empty()
            || theirs.collisions.is_empty()
            || (own.fixed && theirs.fixed)
            || (own.group.is_some() && own.group == theirs.group);
        a != b && !untouching && !ends.contains(&[a, b]) && !ends.contains(&[b, a])
    });
    needed.map(|[a, b]| [a.min(b), a.max(b)]).collect()
}
