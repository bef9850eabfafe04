//! The `osculate` command.

mod arguments;
mod check;
mod fit;
mod interrupt;
mod output;
mod probe;
mod run;
mod sweep;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use osculate::{Error, Scene};

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    if matches!(command, Command::Run(_) | Command::Calibrate(_) | Command::Sweep(_)) {
        interrupt::listen();
    }
    let outcome = match command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Probe(arguments) => probe::probe(&arguments),
        Command::Calibrate(arguments) => fit::calibrate(&arguments),
        Command::Evaluate(arguments) => fit::evaluate(&arguments),
        Command::Sweep(arguments) => sweep::sweep(&arguments),
        Command::Check(arguments) => match check::check(&arguments) {
            Ok(false) => return ExitCode::FAILURE,
            outcome => outcome.map(drop),
        },
        Command::Schema => output::write(&format!("{:#}\n", Scene::json_schema())),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
}
