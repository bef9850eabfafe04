//! Works without the GIL, and hears Ctrl-C meanwhile.
//!
//! Rayon's global pool is never used: a process that is forked from this one would wait on it for ever.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use osculate::Error;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::convert::Result;

/// How long a signal may go unheard.
pub const PATIENCE: Duration = Duration::from_millis(50);

thread_local! {
    /// The pool that this thread is a member of, so that it hands no small job to another and waits.
    static POOL: OnceCell<Option<ThreadPool>> = const { OnceCell::new() };
}

/// Works on the calling thread, which costs next to nothing. `work` must look for signals itself.
#[inline]
pub fn here<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> T {
    POOL.with(|pool| {
        _ = pool.get_or_init(|| ThreadPoolBuilder::new().use_current_thread().build().ok())
    });
    py.detach(work)
}

/// The exception of a signal that has come, such as `KeyboardInterrupt`.
fn signal() -> Option<PyErr> {
    Python::attach(|py| py.check_signals().err())
}

/// Works on `threads` new threads, or one a core, while this one waits for signals. `work` is told
/// of one by its argument, and the signal's exception comes back with its result.
pub fn watched<T: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> T + Send,
) -> Result<(T, Option<PyErr>)> {
    if threads.is_some_and(|count| !(1..=1024).contains(&count)) {
        return Err(Error::Input("`threads` must be from 1 to 1024".into()).into());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    let pool = pool.map_err(|error| Error::Input(format!("`threads`: {error}")))?;
    let (stopped, mut raised) = (&AtomicBool::new(false), None);
    let result = py.detach(|| {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(work(&|| stopped.load(Ordering::Relaxed))));
            loop {
                match receiver.recv_timeout(PATIENCE) {
                    Err(RecvTimeoutError::Timeout) => raised = raised.take().or_else(signal),
                    result => return result.ok(),
                }
                stopped.store(raised.is_some(), Ordering::Relaxed);
            }
        })
    });
    Ok((result.ok_or(Error::Interrupted)?, raised))
}

/// Works [`here`] or, if `threads` is given, [`watched`]. The exception of a signal is raised in place of the result.
pub fn interruptible<T: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&dyn Fn() -> bool) -> osculate::Result<T> + Send,
) -> Result<T> {
    let (result, raised) = match threads {
        Some(_) => watched(py, threads, |stopped| work(stopped))?,
        None => here(py, || {
            let (raised, asked) = (OnceCell::new(), Cell::new(Instant::now()));
            let result = work(&|| {
                if raised.get().is_none() && asked.get().elapsed() > PATIENCE {
                    signal().into_iter().for_each(|signal| _ = raised.set(signal));
                    asked.set(Instant::now());
                }
                raised.get().is_some()
            });
            (result, raised.into_inner())
        }),
    };
    raised.map_or_else(|| Ok(result?), |raised| Err(raised.into()))
}
