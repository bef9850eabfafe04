//! Contact is *sites* times *laws*.
//!
//! A site is a point with a normal and a depth. The normal law and the friction law are scalar
//! functions that know no geometry. A pressure patch is stood in for by a pattern of sites.

mod colouring;
mod energy;
mod friction;
mod law;
mod normal;
mod patch;
mod penalty;
mod regularized;
mod restitution;
mod site;
mod stepped;
mod sweeps;

pub(crate) use energy::Contacts;
pub(crate) use friction::FrictionLaw;
pub use friction::FrictionSmoothing;
pub use law::ContactModel;
pub(crate) use law::{Breakaway, ContactLaw, Losses};
pub(crate) use normal::{NormalLaw, Ramp};
pub(crate) use patch::{COARSE, FINE, Pattern, SiteId, Spring, Springs};
pub use penalty::FrictionNormal;
pub(crate) use penalty::PenaltyRules;
pub(crate) use regularized::SoftConstraint;
pub use restitution::{
    dissipation_for_restitution, dissipation_for_restitution_approx, restitution_for_dissipation,
    restitution_for_dissipation_approx,
};
pub(crate) use site::{Curve, Site};
pub(crate) use stepped::smooth_step;
pub(crate) use sweeps::Sweeps;
