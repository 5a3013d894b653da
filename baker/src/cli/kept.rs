//! Where the part of a scene lies that a filter keeps.

use std::ops::Range;

use anyhow::ensure;
use glam::{BVec3, DVec3, DVec4, Vec3};
use raykiln_loader::{Bundle, Catalog, Filter, InstanceInfo};

pub struct Kept<'a> {
    pub bundle: &'a Bundle,
    pub filter: Option<&'a Filter>,
}

impl Kept<'_> {
    /// For one instance after another, its distinct vertices in the order that its triangles first use them. They are in
    /// the scene's own coordinates.
    pub fn vertices(&self) -> anyhow::Result<Vec<[f64; 3]>> {
        let distinct = |corners: &mut dyn Iterator<Item = Vec3>| {
            let mut seen = foldhash::HashSet::default();
            corners.filter(|&vertex| seen.insert((vertex + 0.0).to_array().map(f32::to_bits))).collect()
        };
        let (mut points, origin) = (Vec::new(), DVec3::from(self.bundle.origin()));
        self.for_each_instance(distinct, |instance, own| {
            ensure!(
                points.try_reserve(own.len()).is_ok(),
                "the scene places more vertices than fit in memory"
            );
            points.extend(own.iter().map(|&vertex| (placed(instance, vertex) + origin).to_array()));
            Ok(())
        })?;
        Ok(points)
    }

    /// The low and high corner of a box around it, less the bundle's origin. `None` if nothing is kept.
    pub fn bounds(&self) -> anyhow::Result<Option<[DVec3; 2]>> {
        let Some([least, greatest]) = self.bundle.bounds().map(|bounds| bounds.map(DVec3::from)) else {
            return Ok(None);
        };
        if self.is_whole()? {
            return Ok(Some([least, greatest]));
        }
        let box_corners = |corners: &mut dyn Iterator<Item = Vec3>| {
            let own = corners.map(|it| [it; 2]).reduce(|[low, high], [it, _]| [low.min(it), high.max(it)]);
            let sides = (0..8).map(|corner| BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0));
            sides.filter_map(|is_high| own.map(|[low, high]| Vec3::select(is_high, high, low))).collect()
        };
        let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        self.for_each_instance(box_corners, |instance, corners| {
            for corner in corners.iter().map(|&corner| placed(instance, corner)).filter(|it| it.is_finite()) {
                (low, high) = (low.min(corner), high.max(corner));
            }
            Ok(())
        })?;
        Ok((low.x <= high.x).then(|| [low, high].map(|corner| corner.clamp(least, greatest))))
    }

    fn is_whole(&self) -> anyhow::Result<bool> {
        if self.filter.is_none() {
            return Ok(true);
        }
        let catalog = self.bundle.catalog()?;
        let length = |runs: &[Range<u32>]| runs.iter().map(ExactSizeIterator::len).sum::<usize>();
        Ok(self.instances(&catalog).all(|(_, triangles, runs)| length(&runs) == triangles as usize))
    }

    /// Each instance, with how many triangles it has, and the runs of them that are kept.
    fn instances<'c>(
        &self,
        catalog: &'c Catalog,
    ) -> impl Iterator<Item = (InstanceInfo<'c>, u32, Vec<Range<u32>>)> {
        (0..).map_while(move |index| {
            let instance = catalog.instance(index)?;
            let count = catalog.mesh(instance.mesh).map_or(0, |mesh| mesh.triangles);
            let all = || Vec::from_iter(std::iter::once(0..count));
            Some((
                instance,
                count,
                self.filter.map_or_else(all, |filter| filter.kept_triangles(index, count)),
            ))
        })
    }

    /// Visits each instance with a `digest` of the finite corners of its kept triangles, which is made once for a mesh.
    fn for_each_instance(
        &self,
        digest: impl Fn(&mut dyn Iterator<Item = Vec3>) -> Vec<Vec3>,
        mut visit: impl FnMut(&InstanceInfo, &[Vec3]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (catalog, meshes) = (self.bundle.catalog()?, self.bundle.mesh_triangles()?);
        let mut digests = foldhash::HashMap::default();
        for (instance, _, runs) in self.instances(&catalog) {
            let Some(mesh) = meshes.get(instance.mesh as usize) else { continue };
            let own = digests.entry((instance.mesh, runs)).or_insert_with_key(|(_, runs)| {
                let triangles = runs.iter().cloned().flatten().filter_map(|it| mesh.indices.get(it as usize));
                let corners = triangles.flatten().map(|&index| Vec3::from(mesh.vertices[index as usize]));
                digest(&mut corners.filter(|corner| corner.is_finite()))
            });
            visit(&instance, own)?;
        }
        Ok(())
    }
}

fn placed(instance: &InstanceInfo, vertex: Vec3) -> DVec3 {
    instance.transform.map(|row| DVec4::from(row).dot(vertex.as_dvec3().extend(1.0))).into()
}
