//! Gives a mesh what its file has for each corner of a face.

use foldhash::HashMap;

use crate::scene::{Mesh, Shading};

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Corner {
    pub normal: [f32; 3],
    pub texcoord: [f32; 2],
    pub color: [f32; 4],
}

impl Corner {
    pub const BARE: Corner = Corner { normal: [0.0; 3], texcoord: [0.0; 2], color: [1.0; 4] };

    fn bits(self) -> [u32; 9] {
        bytemuck::cast(self)
    }
}

/// `corners` are those of its triangles, in order. A vertex whose corners differ gets a copy for each further kind.
pub fn shade(mesh: &mut Mesh, corners: impl Iterator<Item = Corner>) {
    let (mut given, mut copies) = (vec![None; mesh.vertices.len()], HashMap::default());
    for (vertex, corner) in mesh.triangles.as_flattened_mut().iter_mut().zip(corners) {
        if given[*vertex as usize].get_or_insert(corner).bits() != corner.bits() {
            *vertex = *copies.entry((*vertex, corner.bits())).or_insert_with(|| {
                mesh.vertices.push(mesh.vertices[*vertex as usize]);
                given.push(Some(corner));
                given.len() as u32 - 1
            });
        }
    }
    mesh.shading = Shading {
        normals: unless_bare(&given, |corner| corner.normal),
        texcoords: unless_bare(&given, |corner| corner.texcoord),
        colors: unless_bare(&given, |corner| corner.color),
        ..Shading::default()
    };
}

fn unless_bare<T: PartialEq>(given: &[Option<Corner>], part: fn(Corner) -> T) -> Vec<T> {
    let all = given.iter().map(|corner| part(corner.unwrap_or(Corner::BARE)));
    if all.clone().all(|own| own == part(Corner::BARE)) { Vec::new() } else { all.collect() }
}
