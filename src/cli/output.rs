use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::error::refuse;
use crate::formats::WholeFile;
use crate::{Error, Result};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

fn unprinted(error: impl std::fmt::Display) -> Error {
    Error::Output(format!("cannot print the result: {error}"))
}

/// Refuses an output that cannot be written, or that would replace an input or another output. That is
/// better found before the work than after it.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = PathBuf>,
) -> Result<()> {
    // Opening a pipe twice would end its reader.
    let files = outputs.into_iter().filter(|out| out.is_file() || out.is_dir() || !out.exists());
    let mut places = Vec::new();
    for output in files {
        let place = WholeFile::create(output)?.path().to_owned();
        if places.iter().any(|(_, other)| *other == place) {
            refuse!("two results would be written to {}; rename one", output.display());
        }
        places.push((output, place));
    }
    for input in inputs.into_iter().filter_map(|input| input.canonicalize().ok()) {
        if let Some((output, _)) = places.iter().find(|(_, place)| *place == input) {
            refuse!("{} is an input, so it is not replaced", output.display());
        }
    }
    Ok(())
}

/// Prints `value` as JSON, or else `text`.
pub fn print(
    json: bool,
    value: &impl serde::Serialize,
    text: impl FnOnce() -> String,
) -> Result<()> {
    write(&if json {
        serde_json::to_string_pretty(value).map_err(unprinted)? + "\n"
    } else {
        text()
    })
}

/// A reader that has gone, such as `head`, is no error.
pub fn write(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(unprinted(error)),
        _ => Ok(()),
    }
}

/// A line on standard error, such as a warning. If that cannot be written, there is nobody to tell.
pub fn tell(kind: &str, message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{kind}: {message}");
}

/// A bar or a spinner on a terminal's standard error, which shows only once the work proves long.
pub struct Progress(ProgressBar);

impl Progress {
    const STEPS: u64 = 1000;

    pub fn bar() -> Self {
        Self::new("{bar:40} {percent:>3}%  {msg}  {eta} left")
    }

    pub fn spinner() -> Self {
        Self::new("{spinner} {msg}  {elapsed}")
    }

    fn new(template: &str) -> Self {
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(
            ProgressBar::with_draw_target(Some(Self::STEPS), ProgressDrawTarget::stderr())
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
        )
    }

    pub fn report(&self, fraction: f64, message: impl FnOnce() -> String) {
        if !self.0.is_hidden() && self.0.elapsed() > Duration::from_millis(300) {
            self.0.set_position((fraction * Self::STEPS as f64) as u64);
            self.0.set_message(message());
        }
    }
}
