//! Writes a mesh in each format and encoding, as fixtures for the readers.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::ZlibEncoder};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Text,
    Little,
    Big,
}
use Encoding::*;

/// Where the arrays of a VTK XML file are, and how they are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrays {
    Ascii,
    Inline,
    Appended,
    Raw,
}

/// A file's lines, and its numbers in text or binary.
struct Output {
    bytes: Vec<u8>,
    encoding: Encoding,
}

impl Output {
    fn new(encoding: Encoding) -> Self {
        Self { bytes: Vec::new(), encoding }
    }

    fn line(&mut self, text: &str) -> &mut Self {
        writeln!(self.bytes, "{text}").unwrap();
        self
    }

    fn number(&mut self, value: impl std::fmt::Display, little_endian: &[u8]) {
        match self.encoding {
            Text => write!(self.bytes, "{value} ").unwrap(),
            Little => self.bytes.extend(little_endian),
            Big => self.bytes.extend(little_endian.iter().rev()),
        }
    }

    fn wholes(&mut self, size: usize, values: impl IntoIterator<Item = usize>) -> &mut Self {
        values.into_iter().for_each(|n| self.number(n, &(n as u64).to_le_bytes()[..size]));
        self
    }

    fn floats(&mut self, values: &[f64]) -> &mut Self {
        values.iter().for_each(|&x| self.number(x, &(x as f32).to_le_bytes()));
        self
    }

    fn doubles(&mut self, values: &[f64]) -> &mut Self {
        values.iter().for_each(|&x| self.number(x, &x.to_le_bytes()));
        self
    }

    fn end_record(&mut self) {
        if self.encoding == Text {
            self.bytes.pop();
            self.line("");
        }
    }

    /// A line after numbers, which in binary have no break of their own.
    fn then(&mut self, text: &str) -> &mut Self {
        if self.bytes.last() == Some(&b' ') || self.encoding != Text {
            self.line("");
        }
        self.line(text)
    }
}

/// Cells of three points are triangles, and those of four or ten are tetrahedra.
#[derive(Clone)]
pub struct Fixture {
    pub points: Vec<[f64; 3]>,
    pub cells: Vec<Vec<usize>>,
}

impl Fixture {
    /// Each cell's type, from those of a triangle and of the two tetrahedra.
    fn types(&self, [three, four, ten]: [usize; 3]) -> impl Iterator<Item = usize> {
        self.cells.iter().map(move |cell| match cell.len() {
            3 => three,
            4 => four,
            _ => ten,
        })
    }

    fn ends(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().scan(0, |end, cell| {
            *end += cell.len();
            Some(*end)
        })
    }

    pub fn obj(&self) -> Vec<u8> {
        let mut out = Output::new(Text);
        for [x, y, z] in &self.points {
            out.line(&format!("v {x} {y} {z}"));
        }
        for cell in &self.cells {
            out.bytes.extend(b"f ");
            out.wholes(4, cell.iter().map(|k| k + 1)).end_record();
        }
        out.bytes
    }

    pub fn ascii_stl(&self, name: &str) -> Vec<u8> {
        let mut out = Output::new(Text);
        out.line(&format!("solid{name}"));
        for cell in &self.cells {
            out.line("facet normal 0 0 0\n outer loop");
            for [x, y, z] in cell.iter().map(|&k| self.points[k]) {
                out.line(&format!("  vertex {x:e} {y} {z}"));
            }
            out.line(" endloop\nendfacet");
        }
        out.line(&format!("endsolid{name}"));
        out.bytes
    }

    pub fn binary_stl(&self, title: &str) -> Vec<u8> {
        let mut out = Output { bytes: format!("{title:80}").into(), encoding: Little };
        out.wholes(4, [self.cells.len()]);
        for cell in &self.cells {
            out.floats(&[0.0; 3]);
            cell.iter().fold(&mut out, |out, &k| out.floats(&self.points[k])).wholes(2, [0]);
        }
        out.bytes
    }

    /// With other properties around those that count, and another element between them.
    pub fn ply(&self, encoding: Encoding) -> Vec<u8> {
        let format = ["ascii", "binary_little_endian", "binary_big_endian"][encoding as usize];
        let mut out = Output::new(encoding);
        out.line(&format!("ply\nformat {format} 1.0\ncomment a scan"))
            .line(&format!("element vertex {}", self.points.len()))
            .line("property uchar red\nproperty float x\nproperty float y\nproperty double z")
            .line("property float nx\nproperty int64 id")
            .line("element camera 1\nproperty list uchar float view")
            .line(&format!("element face {}", self.cells.len()))
            .line("property ushort flags\nproperty list uchar int vertex_indices\nend_header");
        for point in &self.points {
            out.wholes(1, [255]).floats(&point[..2]).doubles(&point[2..]);
            out.floats(&[f64::NAN]).wholes(8, [7]).end_record();
        }
        out.wholes(1, [2]).floats(&[0.5, 1.5]).end_record();
        for cell in &self.cells {
            out.wholes(2, [9]).wholes(1, [cell.len()]).wholes(4, cell.iter().copied()).end_record();
        }
        out.bytes
    }

    /// With a field and METADATA, as ParaView writes them.
    pub fn vtk(&self, version: &str, encoding: Encoding, dataset: &str) -> Vec<u8> {
        let (count, length) = (self.cells.len(), self.ends().last().unwrap());
        let section = if dataset == "POLYDATA" { "POLYGONS" } else { "CELLS" };
        let mut out = Output::new(encoding);
        out.line(&format!("# vtk DataFile Version {version}\na part"))
            .line(if encoding == Text { "ASCII" } else { "BINARY" })
            .line(&format!("DATASET {dataset}\nFIELD FieldData 1\nTIME 1 1 double"))
            .doubles(&[0.5])
            .then(&format!("POINTS {} float", self.points.len()))
            .floats(self.points.as_flattened())
            .then(
                "METADATA\nINFORMATION 1\nNAME L2_NORM_RANGE LOCATION vtkDataArray\nDATA 2 0 1\n",
            );
        if version == "5.1" {
            out.line(&format!("{section} {} {length}\nOFFSETS vtktypeint64", count + 1))
                .wholes(8, [0].into_iter().chain(self.ends()))
                .then("CONNECTIVITY vtktypeint64")
                .wholes(8, self.cells.concat());
        } else {
            out.line(&format!("{section} {count} {}", count + length));
            for cell in &self.cells {
                out.wholes(4, [cell.len()]).wholes(4, cell.iter().copied()).end_record();
            }
        }
        if section == "CELLS" {
            out.then(&format!("CELL_TYPES {count}")).wholes(4, self.types([5, 10, 24]));
        }
        out.then(&format!("CELL_DATA {count}\nSCALARS part int 1\nLOOKUP_TABLE default"))
            .wholes(4, vec![1; count])
            .then("");
        out.bytes
    }

    /// `header` is the bytes of each size ahead of binary data, and `block` those of a zlib block.
    pub fn vtu(
        &self,
        arrays: Arrays,
        order: Encoding,
        header: usize,
        block: Option<usize>,
    ) -> Vec<u8> {
        let mut appended = Vec::new();
        let mut array = |attributes: &str, write: &dyn Fn(&mut Output) -> &mut Output| {
            let mut data = Output::new(if arrays == Arrays::Ascii { Text } else { order });
            write(&mut data);
            let (format, content) = match arrays {
                Arrays::Ascii => ("ascii", data.bytes),
                Arrays::Inline => ("binary", packed(data, header, block, true)),
                _ => ("appended", packed(data, header, block, arrays == Arrays::Appended)),
            };
            let start = format!("<DataArray {attributes} format='{format}'");
            if format != "appended" {
                return format!("{start}>\n{}\n</DataArray>", String::from_utf8(content).unwrap());
            }
            let offset = appended.len();
            appended.extend(content);
            format!("{start} offset='{offset}'/>")
        };
        let order = if order == Big { "BigEndian" } else { "LittleEndian" };
        let compressor = block.map_or("", |_| " compressor='vtkZLibDataCompressor'");
        let (bits, points, cells) = (8 * header, self.points.len(), self.cells.len());
        let lines = [
            "<?xml version='1.0'?>".into(),
            format!(
                "<VTKFile type='UnstructuredGrid' version='1.0' byte_order='{order}' header_type='UInt{bits}'{compressor}>"
            ),
            format!(
                "<UnstructuredGrid><Piece NumberOfPoints='{points}' NumberOfCells='{cells}'><Points>"
            ),
            array("type='Float64' NumberOfComponents='3'", &|out| {
                out.doubles(self.points.as_flattened())
            }),
            "</Points><Cells>".into(),
            array("type='Int64' Name='connectivity'", &|out| out.wholes(8, self.cells.concat())),
            array("type='Int32' Name='offsets'", &|out| out.wholes(4, self.ends())),
            array("type='UInt8' Name='types'", &|out| out.wholes(1, self.types([5, 10, 24]))),
            "</Cells></Piece></UnstructuredGrid>\n".into(),
        ];
        let mut bytes = lines.join("\n").replace('\'', "\"").into_bytes();
        if !appended.is_empty() {
            let encoding = if arrays == Arrays::Raw { "raw" } else { "base64" };
            write!(bytes, "<AppendedData encoding=\"{encoding}\">\n_").unwrap();
            bytes.extend(appended.iter().chain(b"\n</AppendedData>\n"));
        }
        bytes.extend(b"</VTKFile>\n");
        bytes
    }

    /// The cells in runs of one type, each with its Gmsh type.
    fn blocks(&self) -> Vec<(usize, &[Vec<usize>])> {
        let mut types = self.types([2, 4, 11]);
        let blocks = self.cells.chunk_by(|a, b| a.len() == b.len());
        blocks.map(|block| (types.nth(block.len() - 1).unwrap(), block)).collect()
    }

    pub fn gmsh_2(&self, encoding: Encoding) -> Vec<u8> {
        let mut out = gmsh_head("2.2", encoding);
        out.line(&format!("$Nodes\n{}", self.points.len()));
        for (k, point) in self.points.iter().enumerate() {
            out.wholes(4, [tag(&k)]).doubles(point).end_record();
        }
        out.then(&format!("$EndNodes\n$Elements\n{}", self.cells.len()));
        let mut numbers = 1..;
        for (kind, block) in self.blocks() {
            if encoding != Text {
                out.wholes(4, [kind, block.len(), 2]);
            }
            for cell in block {
                out.wholes(4, numbers.next());
                if encoding == Text {
                    out.wholes(4, [kind, 2]);
                }
                out.wholes(4, [1, 1]).wholes(4, cell.iter().map(tag)).end_record();
            }
        }
        out.then("$EndElements");
        out.bytes
    }

    /// With the nodes in two blocks.
    pub fn gmsh_4(&self, encoding: Encoding) -> Vec<u8> {
        let (mut out, count, blocks) =
            (gmsh_head("4.1", encoding), self.points.len(), self.blocks());
        out.line("$Nodes").wholes(8, [2, count, tag(&0), tag(&(count - 1))]).end_record();
        for (entity, nodes) in [(1, 0..2), (2, 2..count)] {
            out.wholes(4, [3, entity, 0]).wholes(8, [nodes.len()]).end_record();
            nodes.clone().for_each(|k| out.wholes(8, [tag(&k)]).end_record());
            nodes.for_each(|k| out.doubles(&self.points[k]).end_record());
        }
        let (count, mut numbers) = (self.cells.len(), 1..);
        out.then("$EndNodes\n$Elements").wholes(8, [blocks.len(), count, 1, count]).end_record();
        for (kind, block) in blocks {
            out.wholes(4, [kind.min(3), 1, kind]).wholes(8, [block.len()]).end_record();
            for cell in block {
                out.wholes(8, numbers.next()).wholes(8, cell.iter().map(tag)).end_record();
            }
        }
        out.then("$EndElements");
        out.bytes
    }
}

/// A point's tag in Gmsh, where tags may have gaps.
fn tag(index: &usize) -> usize {
    2 * index + 5
}

fn gmsh_head(version: &str, encoding: Encoding) -> Output {
    let mut out = Output::new(encoding);
    out.line(&format!("$MeshFormat\n{version} {} 8", u8::from(encoding != Text)));
    if encoding != Text {
        out.wholes(4, [1]);
    }
    out.then("$EndMeshFormat\n$PhysicalNames\n1\n3 1 \"the part\"\n$EndPhysicalNames");
    out
}

/// An array of a VTK XML file behind its sizes.
fn packed(data: Output, header: usize, block: Option<usize>, in_base64: bool) -> Vec<u8> {
    let (mut head, length) = (Output::new(data.encoding), data.bytes.len());
    let parts = match block {
        None => vec![[&head.wholes(header, [length]).bytes[..], &data.bytes].concat()],
        Some(size) => {
            let deflated = |block: &[u8]| {
                let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
                encoder.write_all(block).and_then(|()| encoder.finish()).unwrap()
            };
            let blocks: Vec<_> = data.bytes.chunks(size).map(deflated).collect();
            head.wholes(header, [blocks.len(), size, length % size]);
            head.wholes(header, blocks.iter().map(Vec::len));
            vec![head.bytes, blocks.concat()]
        }
    };
    let stored = |part| if in_base64 { BASE64_STANDARD.encode(part).into() } else { part };
    parts.into_iter().flat_map(stored).collect()
}
