/// Sets of indices that can be joined. Each is named by its lowest member.
#[derive(Clone, Debug, Default)]
pub struct DisjointSets(Vec<usize>);

impl DisjointSets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// Makes each of `count` indices a set of its own.
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.extend(0..count);
    }

    pub fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
