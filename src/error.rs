//! The crate's one error type.

/// Why a call failed. Each message names the place and the cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// A scene, file, path or option is wrong.
    #[error("{0}")]
    Input(String),
    /// A step could not be solved, even in small parts. The simulation keeps its last good state.
    #[error("no convergence at t = {time} s, in the step of {}", .bodies.join(", "))]
    NoConvergence {
        /// The start of the step, in seconds.
        time: f64,
        /// The bodies that were being solved together.
        bodies: Vec<String>,
    },
    /// A step could not be solved in a mechanism whose drives follow their targets whatever the force.
    #[error(
        "jammed at t = {time} s: if a joint, a lock, a limit of reach or a contact blocks the drive of `{}`, give that a `max_force` or a `stiffness`",
        .joints.join("` or `")
    )]
    Jammed {
        /// The start of the step, in seconds.
        time: f64,
        /// The joints of those drives.
        joints: Vec<String>,
    },
    /// The motion is chaotic, and its sensitivities have outgrown the numbers.
    #[error(
        "the sensitivities overflow at t = {time} s, because the motion is chaotic; end the run sooner"
    )]
    Overflow {
        /// The start of the step, in seconds.
        time: f64,
    },
    /// A static analysis found no equilibrium, or none that has the sensitivities asked for.
    #[error("{0}")]
    NoEquilibrium(String),
    /// No allowed parameter values give the calibration's target.
    #[error("{0}")]
    OutOfReach(String),
    /// The caller asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
    /// A result could not be written.
    #[error("{0}")]
    Output(String),
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns early with an [`Error::Input`], formatted as by `format!`.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Input(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// "; did you mean `x`?" for the known name nearest to a misspelt one.
pub(crate) fn suggestion<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    known
        .into_iter()
        .min_by_key(|name| strsim::damerau_levenshtein(wrong, name))
        .map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}
