use crate::math::LANES;

/// Sites of one colour are sorted into this many kinds.
const KINDS: usize = 4;

/// Places sites so that no two in a group share a moving body, and the group can be swept at once.
#[derive(Clone, Debug, Default)]
pub struct Colouring {
    /// For each 64 colours, those that each body has.
    used: Vec<u64>,
    /// For each colour and kind, the number of sites and then the next place.
    buckets: Vec<[u32; KINDS]>,
    /// The first group of each colour, and the end of the last.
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
        self.used.clear();
        self.buckets.clear();
        places.clear();
        for (ends, idle) in sites {
            let colour = self.take_colour(ends, bodies);
            if colour == self.buckets.len() {
                self.buckets.push([0; KINDS]);
            }
            let kind = 2 * usize::from(idle) + usize::from((ends[1] >= bodies) != idle);
            self.buckets[colour][kind] += 1;
            places.push((colour * KINDS + kind) as u32);
        }
        let mut end = 0;
        self.starts.clear();
        self.starts.push(0);
        for buckets in &mut self.buckets {
            buckets.iter_mut().for_each(|bucket| end += std::mem::replace(bucket, end));
            end = end.next_multiple_of(LANES as u32);
            self.starts.push(end as usize / LANES);
        }
        for place in places {
            let next = &mut self.buckets.as_flattened_mut()[*place as usize];
            (*place, *next) = (*next, *next + 1);
        }
    }

    /// The first colour that neither body has.
    #[inline(always)]
    fn take_colour(&mut self, [a, b]: [usize; 2], bodies: usize) -> usize {
        let (b, mut word) = (if b < bodies { b } else { a }, 0);
        loop {
            if self.used.len() == word * bodies {
                self.used.resize((word + 1) * bodies, 0);
            }
            let used = &mut self.used[word * bodies..];
            let bit = (used[a] | used[b]).trailing_ones();
            if bit < u64::BITS {
                used[a] |= 1 << bit;
                used[b] |= 1 << bit;
                return 64 * word + bit as usize;
            }
            word += 1;
        }
    }

    #[inline(always)]
    pub(super) fn group_ranges(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0]..ends[1])
    }
}
