//! Gmsh's MSH 2, 4.0 and 4.1, in ASCII or binary: `$Nodes` and `$Elements`.
//!
//! The mshio crate refuses version 2.2.

use std::mem::replace;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::MeshFile;
use super::cursor::{Cursor, Encoding, Kind, quoted};
use super::faces::ONLY_SIMPLE_CELLS;
use crate::error::Result;

const INT: Kind = Kind::Signed(4);

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Two,
    FourZero,
    FourOne,
}

#[derive(Clone, Copy)]
enum Shape {
    PointOrLine,
    Polygon { corners: usize },
    Tetrahedron,
}

/// Each shape with its types and their numbers of nodes. The corners are the first nodes.
const TYPES: [(Shape, &[(usize, usize)]); 4] = [
    (Shape::PointOrLine, &[(15, 1), (1, 2), (8, 3), (26, 4), (27, 5), (28, 6)]),
    (
        Shape::Polygon { corners: 3 },
        &[(2, 3), (9, 6), (20, 9), (21, 10), (22, 12), (23, 15), (24, 15), (25, 21)],
    ),
    (Shape::Polygon { corners: 4 }, &[(3, 4), (16, 8), (10, 9), (36, 16), (37, 25), (38, 36)]),
    (Shape::Tetrahedron, &[(4, 4), (11, 10), (29, 20), (30, 35), (31, 56)]),
];

struct Reader<'a> {
    file: Cursor<'a>,
    version: Version,
    /// How counts are stored, and tags.
    size: Kind,
    tag: Kind,
    vertex_of_tag: FxHashMap<usize, u32>,
    /// The vertices of the element that was read last.
    nodes: Vec<u32>,
    mesh: MeshFile,
}

pub fn read(bytes: &[u8], path: &Path) -> Result<MeshFile> {
    let (mut reader, mut has_elements) = (Reader::new(Cursor::new(bytes, path, "Gmsh"))?, false);
    loop {
        match reader.file.word() {
            [] if has_elements => return Ok(reader.mesh),
            [] => return Err(reader.file.unexpected(b"", "`$Elements`")),
            b"$Nodes" => reader.read_nodes()?,
            b"$Elements" => {
                reader.read_elements()?;
                has_elements = true;
            }
            [b'$', name @ ..] => skip_section(&mut reader.file, name)?,
            word => return Err(reader.file.unexpected(word, "a section such as `$Nodes`")),
        }
    }
}

fn skip_section(file: &mut Cursor, name: &[u8]) -> Result<()> {
    let end = [b"$End", name].concat();
    let at = memchr::memmem::find(file.rest(), &end);
    file.take(at.ok_or_else(|| file.unexpected(b"", &quoted(&end)))? + end.len()).map(drop)
}

impl<'a> Reader<'a> {
    fn new(mut file: Cursor<'a>) -> Result<Self> {
        while file.accept("$Comments") {
            skip_section(&mut file, b"Comments")?;
        }
        let word = file.word();
        if word != b"$MeshFormat" {
            return Err(file.unexpected(word, "Gmsh's `$MeshFormat`"));
        }
        let version = match file.word() {
            b"2" | b"2.0" | b"2.1" | b"2.2" => Version::Two,
            b"4" | b"4.0" => Version::FourZero,
            b"4.1" => Version::FourOne,
            word => return Err(file.unexpected(word, "the version 2.2, 4.0 or 4.1")),
        };
        let is_binary = file.written_whole()? != 0;
        let size = match file.word() {
            b"4" => Kind::Unsigned(4),
            b"8" => Kind::Unsigned(8),
            word => return Err(file.unexpected(word, "the data size 4 or 8")),
        };
        if is_binary {
            file.rest_of_line();
            file.encoding = match file.take(4)? {
                [1, 0, 0, 0] => Encoding::LittleEndian,
                [0, 0, 0, 1] => Encoding::BigEndian,
                bytes => return Err(file.unexpected(bytes, "a binary 1")),
            };
        }
        file.expect("$EndMeshFormat")?;
        let tag = if version == Version::FourOne { size } else { INT };
        let (vertex_of_tag, nodes, mesh) = Default::default();
        Ok(Self { file, version, size, tag, vertex_of_tag, nodes, mesh })
    }

    /// Reads a section's head and then its blocks, each of which tells how many things it held.
    fn read_blocks(
        &mut self,
        things: &str,
        mut read_block: impl FnMut(&mut Self, usize) -> Result<usize>,
    ) -> Result<()> {
        self.file.rest_of_line();
        let (blocks, total) = match self.version {
            Version::Two => (None, self.file.written_whole()?),
            _ => (Some(self.file.whole(self.size)?), self.file.whole(self.size)?),
        };
        self.file.room_for(total, things)?;
        match self.version {
            Version::Two => drop(self.file.rest_of_line()),
            Version::FourZero => {}
            Version::FourOne => self.file.skip_numbers(2, self.size)?,
        }
        let (mut blocks_read, mut count) = (0, 0);
        while blocks.map_or(count < total, |blocks| blocks_read < blocks) {
            count += read_block(self, total)?;
            blocks_read += 1;
        }
        if count != total {
            return Err(self
                .file
                .fault(format!("{total} {things} are announced, but there are {count}")));
        }
        Ok(())
    }

    /// The dimension of a block of version 4, its type and its length.
    fn block_head(&mut self, things: &str) -> Result<[usize; 3]> {
        let [first, second] = [self.file.number(INT)?, self.file.number(INT)?];
        let dimension = if self.version == Version::FourZero { second } else { first };
        let [kind, count] = [self.file.whole(INT)?, self.file.whole(self.size)?];
        Ok([dimension as usize, kind, self.file.room_for(count, things)?])
    }

    fn read_nodes(&mut self) -> Result<()> {
        self.read_blocks("nodes", |reader, total| {
            let [dimension, is_parametric, count] = match reader.version {
                Version::Two => [0, 0, total],
                _ => reader.block_head("nodes")?,
            };
            let tags_lead = reader.version == Version::FourOne;
            if tags_lead {
                (0..count).try_for_each(|_| reader.read_node_tag())?;
            }
            for _ in 0..count {
                if !tags_lead {
                    reader.read_node_tag()?;
                }
                reader.mesh.vertices.push(reader.file.point(Kind::Double)?);
                reader.file.skip_numbers(dimension * is_parametric.min(1), Kind::Double)?;
                reader.file.end_record()?;
            }
            Ok(count)
        })?;
        self.file.expect("$EndNodes")
    }

    fn read_node_tag(&mut self) -> Result<()> {
        let (tag, vertex) = (self.file.whole(self.tag)?, self.vertex_of_tag.len() as u32);
        match self.vertex_of_tag.insert(tag, vertex) {
            Some(_) => Err(self.file.fault(format!("there are two nodes {tag}"))),
            None => Ok(()),
        }
    }

    fn read_elements(&mut self) -> Result<()> {
        let mut last_group = None;
        self.read_blocks("elements", |reader, _| match reader.version {
            Version::Two => reader.read_old_block(&mut last_group),
            _ => reader.read_block(),
        })?;
        self.file.expect("$EndElements")
    }

    fn read_block(&mut self) -> Result<usize> {
        let [_, kind, count] = self.block_head("elements")?;
        let (shape, nodes) = self.shape_of(kind)?;
        for _ in 0..count {
            self.file.skip_numbers(1, self.tag)?;
            self.read_element_nodes(nodes)?;
            self.add_element(shape)?;
        }
        Ok(count)
    }

    /// A block of version 2, which in text is one element.
    fn read_old_block(&mut self, last_group: &mut Option<f64>) -> Result<usize> {
        let is_text = self.file.encoding == Encoding::Text;
        let [first, second, labels] =
            [self.file.whole(INT)?, self.file.whole(INT)?, self.file.whole(INT)?];
        let (kind, count) = if is_text { (second, 1) } else { (first, second) };
        let (shape, nodes) = self.shape_of(kind)?;
        for _ in 0..self.file.room_for(count, "elements")? {
            self.file.skip_numbers(usize::from(!is_text), INT)?;
            let group = (labels > 0).then(|| self.file.number(INT)).transpose()?;
            self.file.skip_numbers(labels.saturating_sub(1), INT)?;
            // An element is written again for each further physical group that it is in.
            let last_nodes = (group != replace(last_group, group)).then(|| self.nodes.clone());
            self.read_element_nodes(nodes)?;
            if last_nodes.as_ref() != Some(&self.nodes) {
                self.add_element(shape)?;
            }
        }
        Ok(count)
    }

    /// The shape of a type of element, and its number of nodes.
    fn shape_of(&self, kind: usize) -> Result<(Shape, usize)> {
        for (shape, types) in TYPES {
            if let Some((_, nodes)) = types.iter().find(|(known, _)| *known == kind) {
                return Ok((shape, *nodes));
            }
        }
        let name = match kind {
            5 | 12 | 17 | 92..=105 => "a hexahedron",
            6 | 13 | 18 | 90 | 91 | 106..=117 => "a prism",
            7 | 14 | 19 | 118..=131 => "a pyramid",
            _ => "unknown, or of an order above 5",
        };
        Err(self.file.fault(format!("the element type {kind} is {name}; {ONLY_SIMPLE_CELLS}")))
    }

    fn read_element_nodes(&mut self, count: usize) -> Result<()> {
        self.nodes.clear();
        for _ in 0..count {
            let tag = self.file.whole(self.tag)?;
            let vertex = self.vertex_of_tag.get(&tag);
            self.nodes
                .push(*vertex.ok_or_else(|| self.file.fault(format!("there is no node {tag}")))?);
        }
        self.file.end_record()
    }

    fn add_element(&mut self, shape: Shape) -> Result<()> {
        match shape {
            Shape::PointOrLine => {}
            Shape::Polygon { corners } => {
                let outcome = self.mesh.add_polygon(&self.nodes[..corners]);
                outcome.map_err(|cause| self.file.fault(format!("this element {cause}")))?;
                self.mesh.note_line(self.file.line());
            }
            Shape::Tetrahedron => self.mesh.tetrahedra.extend(self.nodes.first_chunk()),
        }
        Ok(())
    }
}
