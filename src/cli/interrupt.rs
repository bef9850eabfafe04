//! Ctrl-C, or a request to terminate, ends the work and keeps its results. A second ends the program.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::formats::Draft;

static ASKED: AtomicBool = AtomicBool::new(false);

/// A command that has no `partial_results` ends at the first signal.
pub fn listen(partial_results: bool) {
    // Without a handler, the program still ends as any other does.
    _ = ctrlc::set_handler(move || {
        if !partial_results || ASKED.swap(true, Ordering::Relaxed) {
            let drafts = Draft::live();
            drafts.iter().for_each(|draft| Draft::remove(draft));
            std::process::exit(130);
        }
    });
}

pub fn interrupted() -> bool {
    ASKED.load(Ordering::Relaxed)
}
