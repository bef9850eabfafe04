//! Ctrl-C, or a request to terminate, ends the work and keeps its results. A second ends the program.

use std::sync::atomic::{AtomicBool, Ordering};

static ASKED: AtomicBool = AtomicBool::new(false);

pub fn listen() {
    // Without a handler, the program still ends as any other does.
    _ = ctrlc::set_handler(|| {
        if ASKED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

pub fn interrupted() -> bool {
    ASKED.load(Ordering::Relaxed)
}
