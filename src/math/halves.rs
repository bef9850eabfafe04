//! Work on the two halves of a large mesh at once. The halves are the mesh's own, so the bits are the
//! same on one thread.

/// Gives `work` each half with its number, on two threads if `apart` and there are two.
#[inline(always)]
pub fn in_halves<T: Send, R: Send>(
    apart: bool,
    [first, second]: [T; 2],
    work: impl Fn(usize, T) -> R + Sync,
) -> [R; 2] {
    if apart && rayon::current_num_threads() > 1 {
        rayon::join(|| work(0, first), || work(1, second)).into()
    } else {
        [work(0, first), work(1, second)]
    }
}

/// Runs `work`, which shares out many small pieces if `apart`, on one of the pool's threads. From any
/// other thread each piece would cost two wake-ups.
#[inline(always)]
pub fn among_threads<R: Send>(apart: bool, work: impl FnOnce() -> R + Send) -> R {
    if apart && rayon::current_num_threads() > 1 { rayon::scope(|_| work()) } else { work() }
}
