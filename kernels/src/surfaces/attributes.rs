//! A point's normal, texture coordinates and colour.

use std::array::from_fn;

use glam::DMat3;
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::attributes::{self, NO_NORMAL, NORMAL_BITS, NORMAL_ZERO, TEXCOORD_BITS};
use raykiln_cache_format::parts::scene::{Instance, NONE, Run};
use raykiln_cache_format::{Error, Part};

use super::point::{Point, place_in};
use super::texture::{sample, taps};
use crate::vec3::{Vec3, dot};

/// A scene's attributes, ready to be read.
pub struct Attributes {
    stored: attributes::Attributes,
    /// For each instance, the rows that take a normal from its mesh to the scene.
    normal_matrices: Vec<[Vec3; 3]>,
}

/// Those of a point.
#[derive(Clone, Copy, Default)]
pub struct Shaded {
    /// Zero where the mesh has none.
    pub normal: Vec3,
    pub texcoord: [f32; 2],
    pub color: [f32; 4],
}

impl Shaded {
    /// Of a mesh that has no primitives.
    pub const BARE: Shaded = Shaded { normal: [0.0; 3], texcoord: [0.0; 2], color: [1.0; 4] };
}

impl Attributes {
    /// Verifies a scene's part of them.
    pub fn open(view: &SceneView, part: &Part) -> Result<Attributes, Error> {
        let matrix = |(index, instance): (u32, &Instance)| {
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } =
                DMat3::from_cols_array_2d(&instance.linear.map(|row| row.map(f64::from)));
            // The cofactors, unlike an inverse, are there for an instance that is scaled flat.
            let rows = [y.cross(z), z.cross(x), x.cross(y)];
            let size = rows.iter().fold(f64::MIN_POSITIVE, |size, row| row.abs().max_element().max(size));
            rows.map(|row| (row * view.handedness(index) / size).as_vec3().into())
        };
        Ok(Attributes {
            stored: attributes::Attributes::open(part, view.primitives.len())?,
            normal_matrices: (0..).zip(view.instances.iter()).map(matrix).collect(),
        })
    }

    /// The bytes of each array that a GPU needs.
    pub fn arrays(&self) -> [&[u8]; 6] {
        let [shadings, indices, vertices, texels, linear] = self.stored.arrays();
        [shadings, indices, vertices, texels, linear, bytemuck::cast_slice(&self.normal_matrices)]
    }

    pub(crate) fn at(&self, instance: u32, point: Point) -> Shaded {
        let attributes::Attributes { shadings, indices, vertices, texels, linear } = &self.stored;
        let own = &shadings[point.primitive];
        let corners = indices[place_in(own.triangles, point.triangle)];
        let at_corners =
            |first| corners.map(|corner| vertices[place_in(Run { first, ..own.vertices }, corner)]);
        let mixed = |first: u32, value: &dyn Fn(u64) -> f32| {
            let [a, b, c] = at_corners(first).map(value);
            point.among(a, b, c)
        };

        let [a, b, c] = at_corners(own.vertices.first).map(unpacked_normal);
        let normal = from_fn(|axis| point.among(a[axis], b[axis], c[axis]));
        let texcoord: [f32; 2] = from_fn(|axis| match own.first_wide {
            NONE => mixed(own.vertices.first, &|bits| {
                let steps =
                    bits >> (2 * NORMAL_BITS + TEXCOORD_BITS * axis as u32) & ((1 << TEXCOORD_BITS) - 1);
                (steps as f32).mul_add(own.step[axis], own.low[axis])
            }),
            first => mixed(first, &|bits| f32::from_bits((bits >> (32 * axis)) as u32)),
        });
        let taps = own.texture.exists().then(|| {
            from_fn(|axis| {
                let [x, y, offset] = own.transform[axis];
                taps(&own.texture, axis, x.mul_add(texcoord[0], y.mul_add(texcoord[1], offset)))
            })
        });
        let channel = |index: usize| {
            let mut value = own.factor[index];
            if own.first_color != NONE {
                value *= mixed(own.first_color, &|bits| f32::from((bits >> (16 * index)) as u16)) / 65535.0;
            }
            let of_texel = |bits: u32| match bits.to_le_bytes()[index] {
                alpha if index == 3 => f32::from(alpha) / 255.0,
                byte => linear[usize::from(byte)],
            };
            taps.map_or(value, |taps| value * sample(&own.texture, texels, taps, of_texel))
        };
        let normal = unit(self.normal_matrices[instance as usize].map(|row| dot(row, normal)));
        Shaded { normal, texcoord, color: from_fn(channel) }
    }
}

fn unit(vector: Vec3) -> Vec3 {
    let length = dot(vector, vector).sqrt();
    if length > 0.0 { vector.map(|part| part / length) } else { [0.0; 3] }
}

fn unpacked_normal(vertex: u64) -> Vec3 {
    let [x, y] = [0, NORMAL_BITS].map(|shift| (vertex >> shift) as u32 & NO_NORMAL);
    if x == NO_NORMAL {
        return [0.0; 3];
    }
    let [x, y] = [x, y].map(|own| own as f32 - NORMAL_ZERO as f32);
    let z = NORMAL_ZERO as f32 - x.abs() - y.abs();
    unit([x - z.min(0.0).copysign(x), y - z.min(0.0).copysign(y), z])
}
