//! `<geometry>`, whose sizes are children in SDFormat and attributes in URDF.

use nalgebra::{UnitQuaternion, Vector3};

use super::reader::{Reader, direction};
use super::resources::locate;
use super::xml::Element;
use super::{Geometry, Placement, Solid};
use crate::error::Result;
use crate::formats::MeshFile;

impl Reader<'_> {
    /// The shape of a `<collision>`, unless that is empty.
    pub fn solid(&self, owner: &Element, mut placement: Placement) -> Result<Option<Solid>> {
        let Some(shape) = owner.need("geometry")?.first() else { return Ok(None) };
        let round =
            || -> Result<_> { Ok([shape.need_number("radius")?, shape.need_number("length")?]) };
        let geometry = match shape.tag.trim_start_matches("drake:") {
            "empty" => return Ok(None),
            "box" => Geometry::Box(shape.need_numbers("size")?),
            "sphere" => Geometry::Sphere(shape.need_number("radius")?),
            "cylinder" => Geometry::Cylinder(round()?),
            "capsule" => Geometry::Capsule(round()?),
            "cone" => Geometry::Cone(round()?),
            "ellipsoid" => Geometry::Ellipsoid(match shape.numbers("radii")? {
                Some(radii) => radii,
                None => [shape.need_number("a")?, shape.need_number("b")?, shape.need_number("c")?],
            }),
            "plane" => {
                shape.pass_over(&["size"]);
                let turn = UnitQuaternion::rotation_between(&Vector3::z(), &direction(Some(shape), "normal", Vector3::z())?);
                placement *= turn.unwrap_or(UnitQuaternion::from_euler_angles(std::f64::consts::PI, 0.0, 0.0));
                Geometry::Plane
            }
            "mesh" => self.mesh(shape)?,
            _ => return Err(shape.fault("is not supported: give a box, sphere, cylinder, capsule, cone, ellipsoid, plane or mesh")),
        };
        Ok(Some(Solid { geometry, placement }))
    }

    fn mesh(&self, mesh: &Element) -> Result<Geometry> {
        let uri = mesh.attribute("filename").map_or_else(|| mesh.need_word("uri"), Ok)?;
        if !MeshFile::is_mesh_name(uri.as_ref()) {
            let ending = std::path::Path::new(uri).extension().unwrap_or_default().display();
            return Err(mesh.fault(format!("is a `.{ending}` file, which is not read: tessellate or convert it to OBJ, STL or PLY")));
        }
        let file = locate(uri, &mesh.file, self.packages).map_err(|cause| mesh.fault(cause))?;
        let scale = mesh
            .word("scale")
            .map_or(Ok(vec![1.0]), |(owner, text)| owner.parse_numbers("scale", text, &[3, 1]))?;
        let convex = mesh.find("drake:declare_convex").is_some()
            || mesh.attribute("optimization") == Some("convex_hull");
        Ok(Geometry::Mesh { file, scale: [0, 1, 2].map(|axis| scale[axis % scale.len()]), convex })
    }

    /// The shape of a `<visual>`. One that cannot be read changes no motion, and is left out with a note.
    pub fn visible(&mut self, visual: &Element, placement: Placement) -> Option<Solid> {
        visual.pass_over_all();
        self.solid(visual, placement).unwrap_or_else(|error| {
            let message = error.to_string();
            let cause = message.split_once(": <").map_or(&*message, |split| split.1);
            self.note(visual, format!("a visual is not drawn, because its <{cause}"));
            None
        })
    }
}

/// Red, green, blue and opacity, if `key` has them.
pub fn color(element: &Element, key: &str) -> Option<[f64; 4]> {
    let channels = element.parse_numbers(key, element.word(key)?.1, &[4, 3]).ok()?;
    Some(
        [0, 1, 2, 3]
            .map(|index| channels.get(index).map_or(1.0, |channel| channel.clamp(0.0, 1.0))),
    )
}
