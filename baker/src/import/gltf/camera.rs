//! glTF's cameras, as placed.

use glam::{DAffine3, DVec3};
use raykiln_loader::{Camera, Projection};

use super::document::{self, Node};

/// `None` for a camera that no picture could be taken with.
pub fn place(camera: &document::Camera, node: &Node, world: &DAffine3) -> Option<Camera> {
    let perspective = || {
        let yfov = camera.perspective.as_ref()?.yfov?;
        (yfov > 0.0 && yfov < std::f64::consts::PI).then_some(Projection::Perspective { yfov })
    };
    let orthographic = || {
        let half_height = camera.orthographic.as_ref()?.ymag?.abs();
        (half_height > 0.0).then_some(Projection::Orthographic { half_height })
    };
    let forward = world.transform_vector3(DVec3::NEG_Z).try_normalize()?;
    let up = world.transform_vector3(DVec3::Y).reject_from_normalized(forward).try_normalize()?;
    let name = camera.name.as_deref().filter(|name| !name.is_empty()).or(node.name.as_deref());
    let eye = world.is_finite().then_some(world.translation)?;
    let projection = perspective().or_else(orthographic)?;
    Some(Camera::new(name.unwrap_or_default(), [eye, forward, up].map(DVec3::into), projection))
}
