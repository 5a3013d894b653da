//! The pose as saved: morph weights, then a skin.

use std::ops::{Add, Div, Mul};
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};
use gltf::json::accessor::Type;

use super::accessor::Elements;
use super::hierarchy::Hierarchy;
use super::json::Whole;
use super::reader::Reader;
use super::transform;
use crate::import::fault::{At, Result, refuse};
use crate::scene::MAX_COORDINATE;

/// How a node deforms its mesh.
pub struct Pose<'a> {
    pub weights: &'a [f64],
    pub skin: Option<Skinning>,
}

/// For each joint of a skin, the transform from the mesh's space to the scene's. A faulty one matters only if a
/// vertex follows it.
pub type Joints = Arc<[Result<DAffine3>]>;

pub fn joints(reader: &Reader, index: Whole, hierarchy: &Hierarchy) -> Result<Joints> {
    let skin = reader.document.skins.item("skins", index)?;
    let read = || {
        let locate = |&joint| reader.document.nodes.item("nodes", joint).map(|_| hierarchy.world(joint.0));
        let mut joints = skin.joints.iter().map(locate).collect::<Result<Vec<_>>>().at("joints")?;
        if let Some(accessor) = skin.inverse_bind_matrices {
            let matrices = reader.accessor(accessor, Type::Mat4).at("inverseBindMatrices")?;
            if matrices.len() < joints.len() {
                refuse!(Invalid, "{} joints have only {} inverseBindMatrices", joints.len(), matrices.len());
            }
            for (index, joint) in joints.iter_mut().enumerate() {
                if let Ok(joint) = joint {
                    *joint *= transform::from_columns(&matrices.get(index));
                }
            }
        }
        Ok(joints.into())
    };
    read().at(format_args!("skins[{index}]"))
}

/// Four joints and their weights, for each vertex.
pub struct Influences<'a> {
    pub joints: Elements<'a>,
    pub weights: Elements<'a>,
}

/// A skin, applied to one node's mesh.
pub struct Skinning {
    pub joints: Joints,
    /// The node's own transform, which moves only the primitives that have no joints.
    pub node: DAffine3,
}

impl Skinning {
    /// Takes `position`, which is that of `vertex`, to the scene's space.
    pub fn apply(&self, position: DVec3, vertex: usize, influences: &[Influences]) -> Result<DVec3> {
        self.blend(vertex, influences, |transform| transform.transform_point3(position))
    }

    /// Takes its normal to the space that it is stored in. It may have any length.
    pub fn turn(&self, normal: DVec3, vertex: usize, influences: &[Influences]) -> Result<DVec3> {
        let matrix @ DMat3 { x_axis: x, y_axis: y, z_axis: z } =
            self.blend(vertex, influences, |it| it.matrix3)?;
        let turned =
            DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * normal * matrix.determinant().signum();
        Ok(self.placement(DVec3::ZERO).transform_vector3(turned))
    }

    /// The mean of what each joint of a vertex gives. As in three.js, the weights are scaled to add up to 1, and a vertex
    /// with none follows its first joint.
    fn blend<T>(&self, vertex: usize, influences: &[Influences], of: impl Fn(&DAffine3) -> T) -> Result<T>
    where
        T: Copy + Add<Output = T> + Mul<f64, Output = T> + Div<f64, Output = T>,
    {
        let Some(first) = influences.first() else { return Ok(of(&self.node)) };
        let count = self.joints.len();
        let follow = |joint: f64| match self.joints.get(joint as usize) {
            Some(Ok(transform)) if joint >= 0.0 => Ok(of(transform)),
            Some(Err(fault)) => Err(fault.clone().at(format_args!("joint {joint} of vertex {vertex}"))),
            _ => refuse!(Invalid, "joint {joint} of vertex {vertex} is out of range: the skin has {count}"),
        };
        let (mut sum, mut total_weight) = (None, 0.0);
        for Influences { joints, weights } in influences {
            for (joint, weight) in joints.get::<4>(vertex).into_iter().zip(weights.get::<4>(vertex)) {
                // Exporters leave any joint number in the unused slots.
                if weight != 0.0 {
                    let share = follow(joint)? * weight;
                    sum = Some(sum.map_or(share, |sum| sum + share));
                    total_weight += weight;
                }
            }
        }
        match sum {
            Some(sum) if total_weight != 0.0 => Ok(sum / total_weight),
            _ => follow(first.joints.get::<4>(vertex)[0]),
        }
    }

    /// Where the space that skinned vertices are stored in begins: at the one nearest the origin, so that a distant mesh keeps
    /// its precision in `f32`.
    pub fn start(vertices: impl Iterator<Item = DVec3>) -> DVec3 {
        let finite = vertices.filter(|vertex| vertex.abs().cmple(DVec3::splat(MAX_COORDINATE.into())).all());
        finite.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default()
    }

    /// From that space to the scene's. It mirrors where the node does, since that turns the triangles around, skinned or not.
    pub fn placement(&self, start: DVec3) -> DAffine3 {
        let flip = if self.node.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 };
        DAffine3::from_translation(start) * DAffine3::from_scale(DVec3::ONE.with_x(flip))
    }
}
