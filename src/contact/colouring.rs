use crate::math::LANES;

/// Places sites so that no two in a group share a moving body, and the group can be swept at once.
#[derive(Clone, Debug, Default)]
pub struct Colouring {
    used: Vec<u64>,
    /// The first group of each run of independent groups, and the end of the last.
    starts: Vec<usize>,
}

impl Colouring {
    /// Sets `places` for sites, given each one's bodies and whether it is idle. An index past
    /// `bodies` is a fixed body.
    ///
    /// Within a colour, idle sites and those on fixed bodies lie together, so that whole groups
    /// can skip work.
    pub fn place(
        &mut self,
        sites: impl Iterator<Item = ([usize; 2], bool)>,
        bodies: usize,
        places: &mut Vec<u32>,
    ) {
        const SPARE: usize = u64::BITS as usize;
        const KINDS: usize = 4;
        self.used.clear();
        self.used.resize(bodies, 0);
        // The sites of a body that has run out of colours get a group each.
        let width = |bucket: usize| if bucket >= SPARE * KINDS { LANES as u32 } else { 1 };
        let (mut next, mut colours) = ([[0u32; KINDS]; SPARE + 1], 0);
        places.clear();
        for (ends, idle) in sites {
            let taken =
                ends.iter().filter_map(|&body| self.used.get(body)).fold(0, |all, used| all | used);
            let colour = taken.trailing_ones();
            for body in ends {
                if let Some(used) = self.used.get_mut(body) {
                    *used |= 1u64.unbounded_shl(colour);
                }
            }
            let bucket = colour as usize * KINDS
                + 2 * usize::from(idle)
                + usize::from((ends[1] >= bodies) != idle);
            next.as_flattened_mut()[bucket] += width(bucket);
            colours = colours.max(colour as usize + 1);
            places.push(bucket as u32);
        }
        let mut end = 0;
        self.starts.clear();
        self.starts.push(0);
        for (colour, buckets) in next[..colours].iter_mut().enumerate() {
            let first = end as usize / LANES;
            buckets.iter_mut().for_each(|bucket| end += std::mem::replace(bucket, end));
            end = end.next_multiple_of(LANES as u32);
            let last = end as usize / LANES;
            self.starts.extend(if colour == SPARE { first + 1 } else { last }..=last);
        }
        for place in places {
            let bucket = *place as usize;
            *place = next.as_flattened()[bucket];
            next.as_flattened_mut()[bucket] += width(bucket);
        }
    }

    #[inline(always)]
    pub(super) fn group_ranges(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0]..ends[1])
    }
}
