//! Placing a camera, and turning it into rays.

use glam::{BVec3, DQuat, DVec3};
use raykiln_loader::{Camera, Projection};

use super::lens::{Gradient, Lens};

/// Towards the eye that frames a scene by itself, as right, up and towards the viewer.
const THREE_QUARTER_VIEW: DVec3 = DVec3::new(0.55, 0.4, 0.75);
/// The part of the picture that a framed scene's box may fill.
const FILL: f64 = 0.97;

/// `forward` is a unit vector, and `up` need only be roughly up.
pub fn looking_along(eye: DVec3, forward: DVec3, up: DVec3, projection: Projection) -> Camera {
    let [_, up] = right_and_up(forward, up);
    Camera::new("", [eye, forward, up].map(DVec3::into), projection)
}

/// The picture's axes. Looking straight down with +Y up, +X is to the right.
fn right_and_up(forward: DVec3, up: DVec3) -> [DVec3; 2] {
    let sideways = || DVec3::X.reject_from(forward).try_normalize().unwrap_or(DVec3::Z);
    let right = forward.cross(up).try_normalize().unwrap_or_else(sideways);
    [right, right.cross(forward)]
}

/// The nearest point of the three-quarter view from which all of `bounds` is in the picture.
pub fn framing_eye([low, high]: [DVec3; 2], target: DVec3, up: DVec3, yfov: f64, aspect: f64) -> DVec3 {
    let back = (DQuat::from_rotation_arc(DVec3::Y, up) * THREE_QUARTER_VIEW).normalize();
    let [right, up] = right_and_up(-back, up);
    let spread = (yfov / 2.0).tan() * FILL;
    let distance_for = |corner: usize| {
        let is_high = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
        let offset = DVec3::select(is_high, high, low) - target;
        offset.dot(back) + (offset.dot(right).abs() / aspect).max(offset.dot(up).abs()) / spread
    };
    let distance = (0..8).map(distance_for).fold(0.0, f64::max);
    // A scene that is one point is in the picture from anywhere.
    target + back * if distance > 0.0 { distance } else { 1.0 + target.length() }
}

/// The camera's rays for a picture of this size. Each direction is one unit deep, so `t` is depth.
pub fn lens(camera: &Camera, width: u32, height: u32) -> Lens {
    let (eye, forward) = (DVec3::from(camera.eye), DVec3::from(camera.forward));
    let [right, up] = right_and_up(forward, camera.up.into());
    let around = |centre: DVec3, half_height: f64| {
        let pixel = 2.0 * half_height / f64::from(height);
        let (per_column, per_row) = (right * pixel, up * -pixel);
        let first =
            centre - per_column * (f64::from(width - 1) / 2.0) - per_row * (f64::from(height - 1) / 2.0);
        Gradient { first, per_column, per_row }
    };
    let (origin, direction) = match camera.projection {
        Projection::Perspective { yfov } => (around(eye, 0.0), around(forward, (yfov / 2.0).tan())),
        Projection::Orthographic { half_height } => (around(eye, half_height), around(forward, 0.0)),
    };
    Lens { origin, direction, depths: camera.depths, width, height }
}
