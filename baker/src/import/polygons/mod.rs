//! From the faces that an OBJ or a PLY file lists, to meshes of triangles.

mod shade;
mod triangulate;

use std::ops::Range;

pub use self::shade::Corner;
use self::triangulate::triangulate;
use super::ErrorKind;
use super::fault::{At, Result, refuse};
use super::limits::{self, MAX_ELEMENTS};
use crate::scene::{Mesh, Primitive, renumbered};

/// All those of a file, in its order.
#[derive(Default)]
pub struct Faces {
    /// The vertex at each corner of one after another.
    pub corners: Vec<u32>,
    /// Where each ends among those. Empty while all are triangles.
    ends: Vec<u32>,
    count: usize,
}

/// Faces that follow each other, and have one material.
#[derive(Clone)]
pub struct Stretch {
    pub faces: Range<usize>,
    pub material: Option<u32>,
}

/// What a file has for a corner, by the numbers of its face and of that corner.
pub type Shader<'a> = &'a (dyn Fn(usize, usize) -> Corner + Sync);

impl Faces {
    pub fn len(&self) -> usize {
        self.count
    }

    /// Makes a face of the corners that have been added since the last.
    #[inline]
    pub fn close(&mut self) {
        if !(self.ends.is_empty() && self.corners.len() == 3 * (self.count + 1)) {
            self.list_ends();
            self.ends.push(self.corners.len() as u32);
        }
        self.count += 1;
    }

    pub fn append(&mut self, mut more: Faces) {
        if !(self.ends.is_empty() && more.ends.is_empty()) {
            self.list_ends();
            more.list_ends();
            self.ends.extend(more.ends.iter().map(|end| end.wrapping_add(self.corners.len() as u32)));
        }
        self.corners.extend(more.corners);
        self.count += more.count;
    }

    fn list_ends(&mut self) {
        self.ends.extend((self.ends.len()..self.count).map(|face| (3 * (face + 1)) as u32));
    }

    /// Where the corners of these are.
    pub fn corners_of(&self, faces: Range<usize>) -> Range<usize> {
        let start = |face: usize| match face.checked_sub(1).and_then(|before| self.ends.get(before)) {
            Some(&end) => end as usize,
            None => 3 * face,
        };
        start(faces.start)..start(faces.end)
    }

    /// How many have too few corners for a triangle.
    pub fn count_unfinished(&self) -> usize {
        (0..self.ends.len()).filter(|&face| self.corners_of(face..face + 1).len() < 3).count()
    }

    /// The mesh of some of them. That of all has the file's vertices, and any other those that it uses, in their order.
    pub fn mesh(
        &self,
        positions: &[[f64; 3]],
        stretches: &[Stretch],
        shader: Option<Shader>,
    ) -> Result<Mesh> {
        limits::check(self.corners.len(), 3 * MAX_ELEMENTS, "corners of faces")?;
        let (mut triangles, mut polygons, mut primitives) = (Vec::new(), Vec::new(), Vec::<Primitive>::new());
        let is_whole = stretches.iter().map(|stretch| stretch.faces.len()).sum::<usize>() == self.count;
        let are_numbered_alike = is_whole && self.ends.is_empty();
        for Stretch { faces, material } in stretches {
            let first = triangles.len();
            self.cut(
                positions,
                faces.clone(),
                &mut triangles,
                (!are_numbered_alike).then_some(&mut polygons),
            )?;
            if triangles.len() > first && primitives.last().is_none_or(|last| last.material != *material) {
                primitives.push(Primitive::new(first as u32, primitives.len() as u32, *material));
            }
        }
        limits::check(triangles.len(), MAX_ELEMENTS, "triangles")?;

        let corners = shader.map(|_| triangles.clone()).unwrap_or_default();
        triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = self.corners[*corner as usize]);
        let mut mesh = if is_whole {
            centred(positions, triangles)?
        } else {
            let (used, triangles) = renumbered(&triangles);
            centred(&Vec::from_iter(used.iter().map(|&vertex| positions[vertex as usize])), triangles)?
        };
        if let Some(shader) = shader {
            let face = |triangle: usize| polygons.get(triangle).map_or(triangle, |&face| face as usize);
            let corners = corners.as_flattened().iter().enumerate();
            shade::shade(&mut mesh, corners.map(|(index, &corner)| shader(face(index / 3), corner as usize)));
        }
        Ok(Mesh { primitives, polygons, ..mesh })
    }

    /// Adds the triangles of these faces, by their corners, and the face of each.
    fn cut(
        &self,
        positions: &[[f64; 3]],
        faces: Range<usize>,
        triangles: &mut Vec<[u32; 3]>,
        polygons: Option<&mut Vec<u32>>,
    ) -> Result<()> {
        let Some(polygons) = polygons else {
            triangles.extend(faces.map(|face| [0, 1, 2].map(|corner| 3 * face as u32 + corner)));
            return Ok(());
        };
        for face in faces {
            let own = self.corners_of(face..face + 1);
            let position = |corner: usize| positions[self.corners[own.start + corner] as usize].into();
            let add = |corners: [usize; 3]| triangles.push(corners.map(|corner| (own.start + corner) as u32));
            triangulate(own.len(), position, add).at(format_args!("face {face}"))?;
            polygons.resize(triangles.len(), face as u32);
        }
        Ok(())
    }
}

pub fn centred(positions: &[[f64; 3]], triangles: Vec<[u32; 3]>) -> Result<Mesh> {
    limits::check(positions.len(), MAX_ELEMENTS, "vertices")?;
    Mesh::from_f64(positions, triangles).map_err(|error| ErrorKind::TooLarge.because(error))
}

pub fn refuse_point_cloud<T>(points: u64) -> Result<T> {
    refuse!(
        Unsupported,
        "this is a point cloud: it has {points} vertices and no faces, and rays hit only triangles; make a mesh of it first"
    )
}
