//! The `osculate` command, which the program and the Python package share.

mod arguments;
mod check;
mod fit;
mod interrupt;
mod output;
mod probe;
mod run;
mod sweep;

use std::ffi::OsString;

use crate::{Error, Scene};
use arguments::{Arguments, Command};
use clap::Parser;

/// Runs the command line, whose first word is the program's name, and gives the exit status.
///
/// It takes over the process's signals and rayon's global pool, so call it once.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = Arguments::parse_from(arguments).command;
    interrupt::listen(matches!(
        command,
        Command::Run(_) | Command::Calibrate(_) | Command::Sweep(_)
    ));
    let outcome = match command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Probe(arguments) => probe::probe(&arguments),
        Command::Calibrate(arguments) => fit::calibrate(&arguments),
        Command::Evaluate(arguments) => fit::evaluate(&arguments),
        Command::Sweep(arguments) => sweep::sweep(&arguments),
        Command::Check(arguments) => match check::check(&arguments) {
            Ok(false) => return 1,
            outcome => outcome.map(drop),
        },
        Command::Schema => output::write(&format!("{:#}\n", Scene::json_schema())),
    };
    let Err(error) = outcome else { return 0 };
    output::tell("error", &error);
    if matches!(error, Error::Input(_)) { 2 } else { 1 }
}
