//! Polygons and strips as triangles of the same winding.

use earcut::Earcut;

use super::MeshFile;
use crate::math::Vec3;

/// Cutting ears off a tangled polygon takes up to the cube of its corners in time.
const MOST_CONCAVE_CORNERS: usize = 4096;

/// Why a cell of another shape is refused.
pub const ONLY_SIMPLE_CELLS: &str =
    "only tetrahedra and polygons are read, so mesh the part with those alone";

impl MeshFile {
    /// Adds a polygon of three or more corners, which need not be convex.
    pub(crate) fn add_polygon(&mut self, corners: &[u32]) -> Result<(), String> {
        if let [a, b, c] = *corners {
            self.triangles.push([a, b, c]);
            return Ok(());
        }
        let at = |k: usize| self.vertices[corners[k % corners.len()] as usize];
        let turn = |k: usize| (at(k + 1) - at(k)).cross(at(k + 2) - at(k + 1));
        let fan = (2..corners.len()).map(|k| (at(k - 1) - at(0)).cross(at(k) - at(0)));
        let area = fan.fold(Vec3::zero(), |sum, area| sum + area);
        let mut ears = Vec::<u32>::new();
        if area.norm() > 0.0 && (0..corners.len()).any(|k| turn(k).dot(area) <= 0.0) {
            if corners.len() > MOST_CONCAVE_CORNERS {
                return Err(format!(
                    "is not convex and has over {MOST_CONCAVE_CORNERS} corners; export triangles"
                ));
            }
            let axes = area.unit().tangents();
            let outline = (0..corners.len()).map(|k| axes.map(|axis| axis.dot(at(k) - at(0))));
            Earcut::new().earcut(outline, &[], &mut ears);
            let corners = ears.as_chunks().0.iter().map(|ear| ear.map(|k| at(k as usize)));
            let covered: f64 = corners.map(|[a, b, c]| (b - a).cross(c - a).dot(area.unit())).sum();
            if (covered - area.norm()).abs() > 1e-6 * area.norm() {
                ears.clear();
            }
        }
        // Ears fail on a polygon that crosses itself or has no area, but a fan keeps its edges.
        if ears.is_empty() {
            let fan = corners.array_windows().skip(1).map(|&[b, c]| [corners[0], b, c]);
            self.triangles.extend(fan);
        }
        self.triangles
            .extend(ears.as_chunks().0.iter().map(|ear| ear.map(|k| corners[k as usize])));
        Ok(())
    }

    /// Adds a strip, without the triangles that repeat a vertex to turn a corner.
    pub(super) fn add_strip(&mut self, corners: &[u32]) {
        let triangles = corners.array_windows().enumerate();
        let wound = triangles.map(|(k, &[a, b, c])| if k % 2 == 0 { [a, b, c] } else { [b, a, c] });
        self.triangles.extend(wound.filter(|[a, b, c]| a != b && b != c && c != a));
    }
}
