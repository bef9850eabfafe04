//! Named frames, each placed in another and attached to another.

use indexmap::IndexMap;

use super::Placement;
use crate::error::{Error, Result, refuse, suggestion};

pub const WORLD: &str = "world";

/// What a frame moves with.
#[derive(Clone, Debug)]
pub enum Carrier {
    Link(usize),
    Frame(String),
}

#[derive(Clone, Debug)]
pub struct Frame {
    /// `file:line`.
    pub place: String,
    pub relative_to: String,
    pub placement: Placement,
    pub carrier: Carrier,
}

#[derive(Debug, Default)]
pub struct Frames(IndexMap<String, Frame>);

/// The names in one model.
#[derive(Clone, Debug)]
pub struct Scope {
    /// What its names start with in the whole file.
    pub prefix: String,
    /// Its own frame.
    pub model: String,
    pub fixed: bool,
    /// The model whose links its own pass through, if that has no collisions with itself.
    pub group: Option<String>,
}

impl Scope {
    pub fn name(&self, name: &str) -> String {
        match name {
            WORLD => name.into(),
            "__model__" => self.model.clone(),
            _ => format!("{}{}", self.prefix, name.trim_end_matches("::__model__")),
        }
    }
}

impl Frames {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn add(&mut self, name: &str, frame: Frame) -> Result<()> {
        match self.0.get(name) {
            Some(first) => {
                refuse!("{}: the name `{name}` is taken, at {}", frame.place, first.place)
            }
            None => _ = self.0.insert(name.into(), frame),
        }
        Ok(())
    }

    fn index(&self, name: &str, place: &str) -> Result<usize> {
        self.0.get_index_of(name).ok_or_else(|| {
            let known = self.0.keys().map(String::as_str).filter(|name| !name.starts_with('\0'));
            Error::Input(format!(
                "{place}: no link or frame is named `{name}`{}",
                suggestion(name, known)
            ))
        })
    }

    /// `place` is where the name is used.
    pub fn get_mut(&mut self, name: &str, place: &str) -> Result<&mut Frame> {
        self.index(name, place).map(|index| &mut self.0[index])
    }

    /// A frame's placement in one that it is placed from, at any remove.
    pub fn placement_in<'a>(
        &'a self,
        mut name: &'a str,
        base: &str,
        mut place: &'a str,
    ) -> Result<Placement> {
        let mut placement = Placement::identity();
        for _ in 0..=self.0.len() {
            if name == base {
                return Ok(placement);
            }
            let frame = &self.0[self.index(name, place)?];
            (name, place, placement) =
                (&frame.relative_to, &frame.place, frame.placement * placement);
        }
        refuse!("{place}: frames are placed from each other in a circle, through `{name}`");
    }

    pub fn placements(&self) -> Result<IndexMap<String, Placement>> {
        let mut known = IndexMap::from([(WORLD.to_owned(), Placement::identity())]);
        for (name, frame) in &self.0 {
            let base = match known.get(&frame.relative_to) {
                Some(base) => *base,
                None => self.placement_in(&frame.relative_to, WORLD, &frame.place)?,
            };
            known.insert(name.clone(), base * frame.placement);
        }
        Ok(known)
    }

    /// The link that a frame moves with, unless that is the world.
    pub fn link<'a>(&'a self, mut name: &'a str, mut place: &'a str) -> Result<Option<usize>> {
        for _ in 0..=self.0.len() {
            if name == WORLD {
                return Ok(None);
            }
            let frame = &self.0[self.index(name, place)?];
            match &frame.carrier {
                Carrier::Link(link) => return Ok(Some(*link)),
                Carrier::Frame(next) => (name, place) = (next, &frame.place),
            }
        }
        refuse!("{place}: frames are attached to each other in a circle, through `{name}`");
    }
}
