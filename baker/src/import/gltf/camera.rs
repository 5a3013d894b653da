//! glTF's cameras, as placed.

use glam::{DAffine3, DVec3};
use raykiln_loader::{Camera, Projection};

use super::document::{self, Node};

/// `None` for a camera that no picture could be taken with.
pub fn place(camera: &document::Camera, node: &Node, world: &DAffine3) -> Option<Camera> {
    let perspective = || {
        let own = camera.perspective.as_ref()?;
        let yfov = own.yfov.filter(|&yfov| yfov > 0.0 && yfov < std::f64::consts::PI)?;
        Some((own, Projection::Perspective { yfov }, own.aspect_ratio))
    };
    let orthographic = || {
        let own = camera.orthographic.as_ref()?;
        let half_height = Some(own.ymag?.abs()).filter(|&half| half > 0.0)?;
        Some((own, Projection::Orthographic { half_height }, own.xmag.map(|half| half.abs() / half_height)))
    };
    let forward = world.transform_vector3(DVec3::NEG_Z).try_normalize()?;
    let up = world.transform_vector3(DVec3::Y).reject_from_normalized(forward).try_normalize()?;
    let name = camera.name.as_deref().filter(|name| !name.is_empty()).or(node.name.as_deref());
    let eye = world.is_finite().then_some(world.translation)?;
    let (own, projection, aspect) = perspective().or_else(orthographic)?;
    let mut placed = Camera::new(name.unwrap_or_default(), [eye, forward, up].map(DVec3::into), projection);
    // Exporters write zero for what they do not know.
    let near = own.znear.unwrap_or(0.0).max(0.0);
    placed.depths = [near, own.zfar.filter(|&far| far > near).unwrap_or(f64::INFINITY)];
    placed.aspect = aspect.filter(|aspect| aspect.is_normal() && *aspect > 0.0);
    Some(placed)
}
