//! Feeds a reader arbitrary bytes. `fuzz/run` builds and starts it.
//!
//! `FORMAT` is the ending of a mesh file, or `sdf`, `urdf`, `toml` or `csv`.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use osculate::Scene;
use osculate::check::{Checked, mended};
use osculate::formats::{MeshFile, Recording};

/// A file of this process's own, with the ending in `FORMAT`.
static NAME: LazyLock<PathBuf> = LazyLock::new(|| {
    let ending = std::env::var("FORMAT").expect("FORMAT must be a file ending, such as `ply`");
    std::env::temp_dir().join(format!("osculate-fuzz-{}.{ending}", std::process::id()))
});

fn mesh(bytes: &[u8]) {
    if let Ok(mesh) = MeshFile::parse(bytes, &NAME) {
        assert!(mesh.vertices.iter().all(|vertex| vertex.norm().is_finite()));
        Checked::mesh(mesh.clone(), "given");
        Checked::mesh(mended(mesh), "mended");
    }
}

fuzz_target!(|bytes: &[u8]| {
    if MeshFile::is_mesh_name(&NAME) {
        mesh(bytes);
    } else if NAME.extension().is_some_and(|ending| ending == "csv") {
        _ = Recording::parse(&String::from_utf8_lossy(bytes), "input", "cube");
    } else {
        std::fs::write(&*NAME, bytes).expect("the temporary folder takes files");
        _ = Scene::load(&*NAME).and_then(|scene| scene.build());
    }
});
