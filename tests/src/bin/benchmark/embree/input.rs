//! What Embree is given to build.

use glam::{Affine3A, Vec3};
use raykiln_baker::scene::Scene;
use raykiln_cache_format::parts::optix_accel;
use raykiln_fixtures::Shape;
use raykiln_loader::Bundle;
use raykiln_tests::OptixPlan;

pub struct Input {
    pub gases: Vec<Shape>,
    /// Each places a GAS by the rows of a matrix. With none, the only GAS is the scene.
    pub instances: Vec<(usize, [[f32; 4]; 3])>,
}

impl Input {
    /// The meshes and instances as authored.
    pub fn of(scene: Scene) -> Input {
        let instances = scene
            .instances
            .iter()
            .map(|placed| (placed.mesh as usize, placed.rows().map(|row| row.map(|x| x as f32))));
        let gases =
            scene.meshes.into_iter().map(|mesh| Shape { vertices: mesh.vertices, triangles: mesh.triangles });
        Input { gases: gases.collect(), instances: instances.collect() }
    }

    /// The GASes and placements of our own BVH, as OptiX is given them too.
    pub fn like(bundle: &Bundle) -> anyhow::Result<Input> {
        let OptixPlan { accel, packs, vertices, indices } = OptixPlan::of(bundle)?;
        let shape = |pieces: &[optix_accel::Piece]| {
            let mut shape = Shape::default();
            for geometry in pieces.chunk_by(|a, b| a.vertices == b.vertices) {
                let first = shape.vertices.len() as u32;
                shape.vertices.extend(&vertices[geometry[0].vertices.range()]);
                let triangles = geometry
                    .iter()
                    .flat_map(|piece| &indices[piece.first_index as usize..][piece.triangles.range()]);
                shape.triangles.extend(triangles.map(|triangle| triangle.map(|index| first + index)));
            }
            shape
        };
        let mut gases =
            Vec::from_iter(packs.gases.iter().map(|gas| shape(&packs.pieces[gas.pieces.range()])));
        let instances = Vec::from_iter(
            accel
                .records(&optix_accel::INSTANCES)?
                .iter()
                .map(|placed| (placed.gas as usize, placed.transform)),
        );

        // Embree is faster with no instance than with one.
        let [(gas, rows)] = instances[..] else { return Ok(Input { gases, instances }) };
        let transform = Affine3A::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column])));
        let mut only = gases.swap_remove(gas);
        only.vertices
            .iter_mut()
            .for_each(|vertex| *vertex = transform.transform_point3(Vec3::from(*vertex)).into());
        Ok(Input { gases: vec![only], instances: Vec::new() })
    }
}
