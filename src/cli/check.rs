use crate::check::{Checked, mended};
use crate::formats::MeshFile;
use crate::report::Page;
use crate::{Error, Result};

use super::arguments::Check;
use super::output::print;

/// Tells whether there are no defects or, with `--fix`, none in what was written.
pub fn check(Check { fix, html, common }: &Check) -> Result<bool> {
    let (path, name) = (&common.scene, common.scene.display().to_string());
    let checked = if MeshFile::is_mesh_name(path) {
        common.check_outputs(fix.iter().chain(html), [])?;
        common.start_for_mesh().and_then(|()| Checked::file(path))?
    } else if fix.is_some() {
        MeshFile::read(path).err().filter(|_| MeshFile::is_cad_name(path)).map_or(Ok(()), Err)?;
        return Err(Error::Input(format!(
            "--fix mends a mesh, and {name} is none: give it each mesh's own file"
        )));
    } else {
        let scene = common.start()?;
        common.check_outputs(html, scene.files())?;
        Checked::scene(&scene, &name)?
    };
    let remaining = fix
        .as_deref()
        .map(|out| mended(MeshFile::read(path)?).write(out).and_then(|()| Checked::file(out)))
        .transpose()?;
    html.as_deref().map_or(Ok(()), |html| Page::of_check(&checked)?.write(html))?;

    let mut json = serde_json::json!(checked);
    remaining.iter().for_each(|remaining| json["fixed"] = serde_json::json!(remaining));
    print(common.json, &json, || {
        remaining
            .iter()
            .fold(checked.to_string(), |text, remaining| format!("{text}\nWrote {remaining}"))
    })?;
    Ok(remaining.unwrap_or(checked).defects.is_empty())
}
