//! The units of a scene. A model works in them as they are, but for mass: its unit is the one that
//! the unit of force gives the unit of acceleration. So only masses and defaults are converted.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};

macro_rules! units {
    ($(#[$doc:meta])* $name:ident { $first:ident $base:literal, $($unit:ident $symbol:literal $($alias:literal)* = $count:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum $name {
            #[doc = $base]
            #[default]
            #[serde(rename = $base)]
            $first,
            $(#[doc = $symbol] #[serde(rename = $symbol $(, alias = $alias)*)] $unit,)*
        }

        impl $name {
            /// As in a scene file.
            pub fn symbol(self) -> &'static str {
                match self { Self::$first => $base, $(Self::$unit => $symbol,)* }
            }

            /// How many of this unit the SI unit is.
            pub fn in_si_unit(self) -> f64 {
                match self { Self::$first => 1.0, $(Self::$unit => $count,)* }
            }
        }
    };
}

const POUND: f64 = 0.453_592_37;
const STANDARD_GRAVITY: f64 = 9.806_65;

units! {
    /// A unit of length.
    LengthUnit {
        Metre "m",
        Kilometre "km" = 1e-3,
        Centimetre "cm" = 1e2,
        Millimetre "mm" = 1e3,
        Micrometre "um" "µm" "μm" = 1e6,
        Inch "in" = 1.0 / 0.0254,
        Foot "ft" = 1.0 / 0.3048,
    }
}

units! {
    /// A unit of mass.
    MassUnit {
        Kilogram "kg",
        Tonne "t" "tonne" = 1e-3,
        Gram "g" = 1e3,
        Milligram "mg" = 1e6,
        Pound "lb" "lbm" = 1.0 / POUND,
        Slug "slug" = 0.3048 / (POUND * STANDARD_GRAVITY),
    }
}

units! {
    /// A unit of force.
    ForceUnit {
        Newton "N",
        Meganewton "MN" = 1e-6,
        Kilonewton "kN" = 1e-3,
        Millinewton "mN" = 1e3,
        Micronewton "uN" "µN" "μN" = 1e6,
        Dyne "dyn" = 1e5,
        KilogramForce "kgf" = 1.0 / STANDARD_GRAVITY,
        PoundForce "lbf" = 1.0 / (POUND * STANDARD_GRAVITY),
    }
}

units! {
    /// A unit of time.
    TimeUnit {
        Second "s",
        Minute "min" = 1.0 / 60.0,
        Millisecond "ms" = 1e3,
        Microsecond "us" "µs" "μs" = 1e6,
    }
}

/// The table `[units]`: those of a whole scene and of its results. SI by default; angles are in radians.
///
/// The four need not be consistent. Stiffness is in force over length to its exponent, a modulus in
/// force over area, density in mass over volume, and energy in force times length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct Units {
    pub length: LengthUnit,
    pub mass: MassUnit,
    pub force: ForceUnit,
    pub time: TimeUnit,
}

impl Units {
    /// Millimetres, with kilograms, newtons and seconds.
    pub fn millimetres() -> Self {
        Self { length: LengthUnit::Millimetre, ..Self::default() }
    }

    /// Whether these are metres, kilograms, newtons and seconds.
    pub fn is_si(&self) -> bool {
        *self == Self::default()
    }

    /// A metre, a kilogram, a newton and a second, in these units.
    pub(crate) fn of_si(&self) -> [f64; 4] {
        [
            self.length.in_si_unit(),
            self.mass.in_si_unit(),
            self.force.in_si_unit(),
            self.time.in_si_unit(),
        ]
    }

    pub(crate) fn energy_symbol(&self) -> String {
        if self.is_si() { "J".into() } else { self.spell("N m") }
    }

    pub(crate) fn millimetre(&self) -> f64 {
        1e-3 * self.length.in_si_unit()
    }

    /// The unit of mass, in a model's.
    pub(crate) fn model_mass(&self) -> f64 {
        let [metre, kilogram, newton, second] = self.of_si();
        newton * second * second / (metre * kilogram)
    }

    /// What turns a number in the unit `given`, such as `mm/s`, into these units, if `si` is of its kind.
    pub(crate) fn factor_from(&self, given: &str, si: &str) -> Option<f64> {
        fn read<U: DeserializeOwned>(symbol: &str) -> Option<U> {
            let from = |symbol: &str| U::deserialize(StrDeserializer::<Error>::new(symbol)).ok();
            // `Mm` or `MS` is a slip of the hand, and `mN` is not `MN`.
            from(symbol)
                .or_else(|| from(&symbol.to_lowercase()))
                .or_else(|| from(&symbol.to_lowercase().replace('n', "N")))
        }
        if let Some((quantity, _)) = si.split_once('/') {
            let (above, below) = given.split_once('/')?;
            return Some(
                self.factor_from(above.trim(), quantity)? / self.factor_from(below.trim(), "s")?,
            );
        }
        match (si, &*given.to_lowercase()) {
            ("m", _) => Some(self.length.in_si_unit() / read::<LengthUnit>(given)?.in_si_unit()),
            ("N", _) => Some(self.force.in_si_unit() / read::<ForceUnit>(given)?.in_si_unit()),
            ("s", "sec" | "seconds") => Some(self.time.in_si_unit()),
            ("s", "ns") => Some(1e-9 * self.time.in_si_unit()),
            ("s", _) => Some(self.time.in_si_unit() / read::<TimeUnit>(given)?.in_si_unit()),
            ("rad", "deg" | "°") => Some(1f64.to_radians()),
            _ => given.eq_ignore_ascii_case(si).then_some(1.0),
        }
    }

    /// A symbol of SI units, such as `N/m^2` or `rad/s`, with these units in their place.
    pub fn spell(&self, si: &str) -> String {
        let pieces = si.split_inclusive(|letter: char| !letter.is_ascii_alphabetic());
        let spelt = pieces.flat_map(|piece| {
            let word = piece.trim_end_matches(|letter: char| !letter.is_ascii_alphabetic());
            let own = match word {
                "m" => self.length.symbol(),
                "kg" => self.mass.symbol(),
                "N" => self.force.symbol(),
                "s" => self.time.symbol(),
                _ => word,
            };
            [own, &piece[word.len()..]]
        });
        spelt.collect()
    }
}
