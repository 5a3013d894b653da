//! What sampling gives.

use bytemuck::{Pod, Zeroable};

/// A point on a triangle. The ids from `node` on are [glTF's](crate::GltfIds), and `u32::MAX` where there is none.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Sample {
    /// Less the bundle's origin, as rays are.
    pub position: [f64; 3],
    /// The unit normal of the triangle's front, as a hit has it.
    pub normal: [f32; 3],
    /// The placement, as a hit counts it.
    pub instance: u32,
    /// The triangle of the instance's mesh.
    pub triangle: u32,
    /// The node that places the mesh.
    pub node: u32,
    /// The mesh.
    pub mesh: u32,
    /// The primitive within the mesh.
    pub primitive: u32,
    /// The primitive's material.
    pub material: u32,
    /// The triangle within the primitive.
    pub primitive_triangle: u32,
}
