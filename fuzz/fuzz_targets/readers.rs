//! Feeds a reader arbitrary bytes: `FORMAT=ply cargo fuzz run -s none readers`.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use osculate::formats::MeshFile;

/// A file name with the ending in `FORMAT`, which chooses the reader.
static NAME: LazyLock<PathBuf> = LazyLock::new(|| {
    let ending = std::env::var("FORMAT").expect("FORMAT must be a file ending, such as `ply`");
    let name = PathBuf::from(format!("input.{ending}"));
    assert!(MeshFile::is_mesh_name(&name), "no reader takes the ending `{ending}`");
    name
});

fuzz_target!(|bytes: &[u8]| {
    if let Ok(mesh) = MeshFile::parse(bytes, &NAME) {
        let mut corners = mesh.triangles.iter().flatten().chain(mesh.tetrahedra.iter().flatten());
        assert!(corners.all(|&corner| (corner as usize) < mesh.vertices.len()));
        assert!(mesh.vertices.iter().all(|vertex| vertex.norm().is_finite()));
    }
});
