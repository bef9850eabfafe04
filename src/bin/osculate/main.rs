//! The `osculate` command.

mod arguments;
mod fit;
mod output;
mod probe;
mod run;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use osculate::Error;

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Probe(arguments) => probe::probe(&arguments),
        Command::Calibrate(arguments) => fit::calibrate(&arguments),
        Command::Evaluate(arguments) => fit::evaluate(&arguments),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
}
