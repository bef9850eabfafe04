//! Each mesh format in the forms that programs write, and cut short or corrupt.

use osculate::Result;
use osculate::formats::MeshFile;

use crate::common::refusal;
use crate::mesh_writers::Encoding::{Big, Little, Text};
use crate::mesh_writers::{Arrays, Fixture};

const GRID: &str = "UNSTRUCTURED_GRID";
const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

fn parse(name: &str, contents: impl AsRef<[u8]>) -> Result<MeshFile> {
    MeshFile::parse(contents.as_ref(), name.as_ref())
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

fn fixture(cells: &[&[usize]]) -> Fixture {
    let points = (0..12).map(f64::from).map(|t| [t - 4.0, t * t / 8.0, t * t * t / 64.0]);
    Fixture { points: points.collect(), cells: cells.iter().map(|cell| cell.to_vec()).collect() }
}

/// Of mixed winding, with unused points, and with a last index that a cut can shorten.
fn surface() -> Fixture {
    fixture(&[&[3, 1, 2], &[1, 2, 5], &[9, 2, 3], &[5, 3, 11]])
}

/// Surface triangles beside tetrahedra: one inverted, one upright and one of ten nodes.
fn volume() -> Fixture {
    let ten = [11, 2, 7, 4, 0, 1, 3, 5, 6, 8];
    fixture(&[&[3, 1, 2], &[1, 2, 5], &[1, 0, 2, 3], &[1, 2, 3, 5], &[9, 2, 3], &ten])
}

fn assert_holds(mesh: &MeshFile, fixture: &Fixture, name: &str) {
    let at = |k: &u32| mesh.vertices[*k as usize].to_array();
    let (triangles, tetrahedra): (Vec<_>, Vec<_>) =
        fixture.cells.iter().partition(|cell| cell.len() == 3);
    // STL does not number its vertices.
    if name.to_lowercase().ends_with("stl") {
        let corners = triangles.into_iter().flatten().map(|&k| fixture.points[k]);
        return assert!(mesh.triangles.iter().flatten().map(at).eq(corners), "{name}: {mesh:?}");
    }
    let corners = |cells: Vec<&Vec<usize>>| -> Vec<u32> {
        cells.iter().flat_map(|cell| cell.iter().take(4)).map(|&k| k as u32).collect()
    };
    let points: Vec<_> = mesh.vertices.iter().map(|vertex| vertex.to_array()).collect();
    assert_eq!(points, fixture.points, "{name}");
    assert_eq!(mesh.triangles.as_flattened(), corners(triangles), "{name}");
    assert_eq!(mesh.tetrahedra.as_flattened(), corners(tetrahedra), "{name}");
}

/// A file of each format and encoding: its name, its contents and its mesh.
fn every_form() -> Vec<(String, Vec<u8>, Fixture)> {
    let mut forms = Vec::new();
    let mut add = |name: &str, fixture: Fixture, write: &dyn Fn(&Fixture) -> Vec<u8>| {
        forms.push((name.to_owned(), write(&fixture), fixture));
    };
    add("plain.obj", surface(), &Fixture::obj);
    add("named.stl", surface(), &|mesh| mesh.ascii_stl(" a part"));
    add("nameless.stl", surface(), &|mesh| mesh.ascii_stl(""));
    add("binary.stl", surface(), &|mesh| mesh.binary_stl(""));
    add("SOLID.STL", surface(), &|mesh| mesh.binary_stl("solid part"));
    for encoding in [Text, Little, Big] {
        add(&format!("{encoding:?}.ply"), surface(), &|mesh| mesh.ply(encoding));
        add(&format!("{encoding:?}-2.2.msh"), volume(), &|mesh| mesh.gmsh_2(encoding));
        add(&format!("{encoding:?}-4.1.msh"), volume(), &|mesh| mesh.gmsh_4(encoding));
    }
    for version in ["2.0", "3.0", "4.2", "5.1"] {
        for encoding in [Text, Big] {
            for (dataset, fixture) in [(GRID, volume()), ("POLYDATA", surface())] {
                let name = format!("{encoding:?}-{version}-{dataset}.vtk");
                add(&name, fixture, &|mesh| mesh.vtk(version, encoding, dataset));
            }
        }
    }
    add("no-tetrahedra.vtk", surface(), &|mesh| mesh.vtk("3.0", Text, GRID));
    add("ascii.vtu", volume(), &|mesh| mesh.vtu(Arrays::Ascii, Little, 4, None));
    for arrays in [Arrays::Inline, Arrays::Appended, Arrays::Raw] {
        for (order, header) in [(Little, 4), (Little, 8), (Big, 4)] {
            for block in [None, Some(96)] {
                let name = format!("{arrays:?}-{order:?}-{header}-{}.vtu", block.unwrap_or(0));
                add(&name, volume(), &|mesh| mesh.vtu(arrays, order, header, block));
            }
        }
    }
    forms
}

/// Asserts that a message starts with the file, and its line or byte.
fn assert_placed(message: &str, name: &str) {
    let rest = message.strip_prefix(&format!("{name}:")).expect(message);
    let place = rest.trim_start_matches(" at byte ").split(':').next().unwrap();
    assert!(place.parse::<usize>().is_ok() || rest.starts_with(" there are no "), "{message}");
}

#[test]
fn every_form_keeps_its_numbering_and_winding() {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents, fixture) in every_form() {
        let path = folder.path().join(&name);
        std::fs::write(&path, &contents).unwrap();
        assert!(MeshFile::is_mesh_name(&path) && !MeshFile::is_cad_name(&path));
        assert_holds(&MeshFile::read(&path).unwrap(), &fixture, &name);
    }
}

#[test]
fn text_is_read_with_crlf_and_a_byte_order_mark() {
    for (name, contents, fixture) in every_form() {
        if !contents.contains(&0) {
            let windows = format!("\u{feff}{}", text(contents).replace('\n', "\r\n"));
            assert_holds(&parse(&name, windows).unwrap(), &fixture, &name);
        }
    }
}

#[test]
fn obj_is_read_as_programs_export_it() {
    let colours = SQUARE.replace('\n', " 0.5 0.5 1\n");
    let seam = "v 1 1 0\nv 0 0 0\nvt 0 0\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/1\nf 6//1 5//1 4//1\n";
    for contents in [
        format!("{SQUARE}f 1 2 3 4"),
        format!("{SQUARE}f -4 -3 -2 -1\n"),
        format!("{SQUARE}f 1 2 \\\n 3 4 # continued\nl 1 2\n"),
        format!("{colours}f 1 2 3 4\n"),
        format!("{SQUARE}{seam}"),
        format!("mtllib gone.mtl\no a\n{SQUARE}usemtl red\ns off\nf 1 2 3\ng b\nf 1 3 4\n"),
    ] {
        assert_eq!(
            parse("a.obj", &contents).unwrap().triangles,
            [[0, 1, 2], [0, 2, 3]],
            "{contents}"
        );
    }
    let scan = parse("scan.obj", format!("{SQUARE}f 1 1 2\nf 3 2 1\nf 4 4 4\n")).unwrap();
    assert_eq!(scan.triangles, [[0, 0, 1], [2, 1, 0], [3, 3, 3]]);
    let crossed = parse("scan.obj", "v 0 0 0\nv 3 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 3 4\n").unwrap();
    assert_eq!(crossed.triangles, [[0, 1, 2], [0, 2, 3]]);
}

#[test]
fn a_polygon_that_is_not_convex_keeps_its_winding_and_its_corners() {
    // An L of area 3, with a corner in the middle of a side.
    let outline = [[2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 0], [1, 0]];
    for axis in 0..3 {
        let vertices = outline.map(|[u, v]| {
            let mut point = [5, u, v];
            point.rotate_right(axis);
            format!("v {} {} {}\n", point[0], point[1], point[2])
        });
        for (face, sign) in [("f 1 2 3 4 5 6 7", 1.0), ("f 7 6 5 4 3 2 1", -1.0)] {
            let mesh = parse("l.obj", vertices.concat() + face).unwrap();
            let corners =
                mesh.triangles.iter().map(|triangle| triangle.map(|k| mesh.vertices[k as usize]));
            let areas: Vec<_> = corners
                .map(|[a, b, c]| sign * (b - a).cross(c - a).to_array()[axis] / 2.0)
                .collect();
            assert!(areas.iter().all(|&area| area > 0.0), "{areas:?}");
            assert_eq!((areas.len(), areas.iter().sum::<f64>()), (5, 3.0));
        }
    }
}

#[test]
fn stl_is_read_with_two_solids_and_its_repeated_vertices_are_welded() {
    let (first, second) = (fixture(&[&[0, 1, 2]]), fixture(&[&[2, 1, 3]]));
    let mesh = parse("two.stl", [first.ascii_stl(" a"), second.ascii_stl("")].concat()).unwrap();
    assert_eq!(mesh.triangles, [[0, 1, 2], [2, 1, 5]]);
}

#[test]
fn strips_keep_their_winding() {
    let points = "0 0 0\n1 0 0\n0 1 0\n1 1 0\n";
    let ply = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
        element tristrips 1\nproperty list int int vertex_indices\nend_header\n";
    let vtk = "# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 4 float\n";
    let vtp = format!(
        "<VTKFile type='PolyData'><PolyData><Piece NumberOfPoints='4' NumberOfStrips='1'>\
        <Points><DataArray type='Float32' format='ascii'>{points}</DataArray></Points><Strips>\
        <DataArray type='Int32' Name='connectivity' format='ascii'>0 1 2 3</DataArray>\
        <DataArray type='Int32' Name='offsets' format='ascii'>4</DataArray>\
        </Strips></Piece></PolyData></VTKFile>"
    );
    for (name, contents) in [
        ("a.ply", format!("{ply}{points}5 0 1 2 3 -1\n")),
        ("a.vtk", format!("{vtk}{points}TRIANGLE_STRIPS 1 5\n4 0 1 2 3\n")),
        ("a.vtp", vtp),
    ] {
        assert_eq!(parse(name, contents).unwrap().triangles, [[0, 1, 2], [2, 1, 3]], "{name}");
    }
}

#[test]
fn vtu_is_read_with_lzma() {
    let file = "<VTKFile type='UnstructuredGrid' compressor='vtkLZMADataCompressor'>\
        <UnstructuredGrid><Piece NumberOfPoints='3'><Points>\
        <DataArray type='Float32' format='binary'>\
        AQAAAACAAAAkAAAATAAAAA==/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4AAjAA1dAABszlCv9wHnkbf8\
        AAAAAAAAGVbdicAKD8UAASkkEc7DWB+2830BAAAAAARZWg==\
        </DataArray></Points></Piece></UnstructuredGrid></VTKFile>";
    let points = vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];
    assert_holds(&parse("a.vtu", file).unwrap(), &Fixture { points, cells: vec![] }, "a.vtu");
    assert_edit_refused("a.vtu", file.as_bytes(), ["kbf8", "AAAB"], &["a.vtu:1:", "block 0"]);
}

#[test]
fn a_gmsh_element_in_two_physical_groups_is_read_once() {
    let part = fixture(&[&[0, 1, 2, 3]]);
    let twice =
        text(part.gmsh_2(Text)).replace("$Elements\n1\n", "$Elements\n2\n2 4 2 8 1 5 7 9 11\n");
    assert_holds(&parse("a.msh", twice).unwrap(), &part, "a.msh");
}

#[test]
fn cad_files_are_refused_with_advice() {
    for name in ["a.step", "a.STP", "a.iges", "a.igs"] {
        assert!(MeshFile::is_cad_name(name.as_ref()) && !MeshFile::is_mesh_name(name.as_ref()));
        refusal(parse(name, "ISO-10303-21;"), &[name, "tessellate"]);
    }
    refusal(parse("a.dae", ""), &["a.dae", "`.obj`", "`.msh`"]);
}

#[test]
fn every_truncation_is_refused_unless_the_mesh_is_whole() {
    for (name, contents, fixture) in every_form() {
        for length in 0..contents.len() {
            match parse(&name, &contents[..length]) {
                Err(error) => assert_placed(&error.to_string(), &name),
                // OBJ has neither counts nor an end, so a cut can leave a valid file.
                Ok(_) if name.ends_with("obj") => {}
                Ok(mesh) => assert_holds(&mesh, &fixture, &format!("{length} bytes of {name}")),
            }
        }
    }
}

#[test]
fn a_changed_byte_gives_a_valid_mesh_or_an_error_with_its_place() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, contents, _) in every_form() {
        for index in 0..contents.len() {
            let mut changed = contents.clone();
            changed[index] = random.choice(*b"\0\xff\n -.079e<\"").unwrap();
            match parse(&name, changed) {
                Err(error) => assert_placed(&error.to_string(), &name),
                Ok(mesh) => {
                    let mut corners =
                        mesh.triangles.iter().flatten().chain(mesh.tetrahedra.iter().flatten());
                    assert!(corners.all(|&k| (k as usize) < mesh.vertices.len()), "{name}");
                    assert!(mesh.vertices.iter().all(|vertex| vertex.norm().is_finite()), "{name}");
                }
            }
        }
    }
}

/// Asserts the refusal of a text file with one change to it.
fn assert_edit_refused(name: &str, contents: &[u8], [from, to]: [&str; 2], parts: &[&str]) {
    let contents = str::from_utf8(contents).unwrap();
    assert!(contents.contains(from), "{name} lacks `{from}`");
    refusal(parse(name, contents.replacen(from, to, 1)), parts);
}

#[test]
fn a_fault_is_named_with_its_line_or_byte() {
    let (obj, stl, ply) = (surface().obj(), surface().ascii_stl(""), surface().ply(Text));
    let (vtk, msh) = (volume().vtk("3.0", Text, GRID), volume().gmsh_2(Text));
    let (vtu, zlib) = (
        volume().vtu(Arrays::Ascii, Little, 4, None),
        volume().vtu(Arrays::Inline, Little, 4, Some(96)),
    );
    assert_edit_refused("a.obj", &obj, ["v -3", "v x"], &["a.obj:2:", "not a finite number"]);
    assert_edit_refused("a.obj", &obj, ["v -3", "v nan"], &["a.obj:2:", "not a finite number"]);
    assert_edit_refused("a.obj", &obj, ["f 4", "f 13"], &["a.obj:13:", "12 vertices"]);
    assert_edit_refused("a.stl", &stl, ["endsolid\n", ""], &["a.stl:29:", "`endsolid`"]);
    assert_edit_refused("a.stl", &stl, ["0.125", "0,125"], &["a.stl:5:", "`0,125`"]);
    assert_edit_refused("a.ply", &ply, ["float y", "real y"], &["a.ply:7:", "real y"]);
    assert_edit_refused("a.ply", &ply, ["3 11\n", "3 12\n"], &["a.ply:33:", "12 vertices"]);
    assert_edit_refused("a.ply", &ply, ["face 4", "face 3"], &["a.ply:33:", "more data"]);
    assert_edit_refused(
        "a.vtk",
        &vtk,
        ["3 1 2 5", "3 1 2 12"],
        &["a.vtk:17:", "cell 1", "point 12"],
    );
    assert_edit_refused(
        "a.vtk",
        &vtk,
        ["5 5 10", "5 12 10"],
        &["a.vtk:17:", "cell 1", "Hexahedron"],
    );
    assert_edit_refused("a.vtu", &vtu, ["0.125", "x"], &["a.vtu:5:", "`x`"]);
    assert_edit_refused("a.vtu", &zlib, ["ZLib", "LZ4"], &["a.vtu:2:", "LZ4", "zlib"]);
    assert_edit_refused("a.msh", &msh, ["1 1 11 7", "1 1 12 7"], &["a.msh:25:", "no node 12"]);
    assert_edit_refused("a.msh", &msh, ["\n3 4 2", "\n3 5 2"], &["a.msh:27:", "hexahedron"]);
    let mut binary = surface().binary_stl("");
    binary[96..100].copy_from_slice(&f32::INFINITY.to_le_bytes());
    refusal(parse("a.stl", binary), &["a.stl: at byte 96:", "not a finite number"]);
}

#[test]
fn a_claim_of_a_billion_elements_is_refused_before_any_is_read() {
    let claim = |name: &str, contents: &[u8], head: &str, count: usize| {
        let [from, to] = [count, 1_000_000_000].map(|count| format!("{head}{count}"));
        assert_edit_refused(name, contents, [&from, &to], &[name, "000000000"]);
    };
    claim("a.ply", &surface().ply(Text), "element vertex ", 12);
    claim("a.ply", &surface().ply(Text), "element face ", 4);
    for (head, count) in [("POINTS ", 12), ("CELLS ", 6), ("CELLS 6 ", 33), ("CELL_TYPES ", 6)] {
        claim("a.vtk", &volume().vtk("3.0", Text, GRID), head, count);
    }
    for (head, count) in [("NumberOfPoints=\"", 12), ("NumberOfCells=\"", 6)] {
        claim("a.vtu", &volume().vtu(Arrays::Inline, Little, 4, Some(96)), head, count);
    }
    claim("a.msh", &volume().gmsh_2(Text), "$Nodes\n", 12);
    claim("a.msh", &volume().gmsh_2(Text), "$Elements\n", 6);
    claim("a.msh", &volume().gmsh_4(Text), "$Nodes\n2 ", 12);
    claim("a.msh", &volume().gmsh_4(Text), "$Elements\n4 ", 6);
    let mut binary = surface().binary_stl("solid");
    binary[80..84].copy_from_slice(&1_000_000_000u32.to_le_bytes());
    refusal(parse("a.stl", binary), &["a.stl: at byte 80:", "1000000000"]);
}
