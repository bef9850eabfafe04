//! Finds the files that a model names.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::xml::Element;
use crate::error::Result;
use crate::formats::read_text;

/// Variables that list folders of packages, each with what lies between a folder and its packages.
const SEARCH_PATHS: [(&str, &str); 5] = [
    ("ROS_PACKAGE_PATH", ""),
    ("AMENT_PREFIX_PATH", "share"),
    ("GZ_SIM_RESOURCE_PATH", ""),
    ("GAZEBO_MODEL_PATH", ""),
    ("SDF_PATH", ""),
];

fn read_xml(path: &Path) -> Result<Element> {
    Element::parse(&read_text(path)?, path)
}

/// The file or the folder that `uri` names in the file `from`, or why it is not found.
pub fn locate(
    uri: &str,
    from: &Path,
    packages: &IndexMap<String, PathBuf>,
) -> Result<PathBuf, String> {
    let (folder, uri) = (from.parent().unwrap_or(from), uri.replace('\\', "/"));
    let named = match uri.split_once("://").unwrap_or(("file", &uri)) {
        ("file", path) if folder.join(path).exists() => return Ok(folder.join(path)),
        ("file", path) => return Err(format!("`{}` does not exist", folder.join(path).display())),
        ("package" | "model", named) => named,
        _ => return Err(format!("`{uri}` is not fetched: download it, and name the copy")),
    };
    let (package, rest) = named.split_once('/').unwrap_or((named, ""));
    // By way of `..`, so that the result stays relative if `from` is.
    let depth = folder.join(".").canonicalize().map_or(0, |whole| whole.components().count());
    let above = || {
        std::iter::successors(Some(folder.to_owned()), |inner| Some(inner.join(".."))).take(depth)
    };
    let listed = SEARCH_PATHS.iter().flat_map(|(variable, between)| {
        let list = std::env::var_os(variable).unwrap_or_default();
        std::env::split_paths(&list).map(|root| root.join(between)).collect::<Vec<_>>()
    });
    // A download's folder is often not named as its package is.
    let renamed = above().filter(|root| {
        let manifest = read_xml(&root.join("package.xml"));
        !rest.is_empty()
            && manifest.map_or(true, |manifest| manifest.need_word("name") == Ok(package))
    });
    let roots = above().chain(listed).map(|root| root.join(package)).chain(renamed);
    let found = match packages.get(package) {
        Some(root) => Some(root.join(rest)).filter(|file| file.exists()),
        None => roots.map(|root| root.join(rest)).find(|file| file.exists()),
    };
    found.ok_or_else(|| {
        format!(
            "`{uri}` is not found: put the folder `{package}` beside or above the model, or in ROS_PACKAGE_PATH, \
             or give the [[include]] `packages = {{ {package} = \"FOLDER\" }}`"
        )
    })
}

/// The root element of a model's file, or of the one that its folder's `model.config` names.
pub fn open_model(path: &Path) -> Result<Element> {
    if !path.is_dir() {
        return read_xml(path);
    }
    let config = read_xml(&path.join("model.config")).ok();
    let named = config.as_ref().and_then(|config| config.all(&["sdf"]).last());
    read_xml(&path.join(named.map_or("model.sdf", Element::content)))
}
