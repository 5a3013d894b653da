//! Where a picture is taken from.

use anyhow::{bail, ensure};
use glam::DVec3;
use raykiln_loader::{Bundle, Camera, Projection};

use crate::cli::kept::Kept;
use crate::cli::numbers::{parse_direction, parse_point, parse_positive};
use crate::cli::options::misuse;
use crate::view::framing::{framing_eye, looking_along};

#[derive(clap::Args)]
#[command(next_help_heading = "Camera (by default, all that is not ignored is framed)")]
pub struct CameraArgs {
    /// Look through one of the scene's cameras; `inspect` lists them
    #[arg(long, value_name = "INDEX|NAME", conflicts_with_all = ["eye", "look_at", "up", "fov"])]
    camera: Option<String>,
    /// Where to look from, in the scene's own coordinates
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    eye: Option<DVec3>,
    /// What to look at [default: the scene's centre]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    look_at: Option<DVec3>,
    /// Which way is up
    #[arg(long, value_name = "AXIS|X,Y,Z", allow_hyphen_values = true, value_parser = parse_direction, default_value = "y")]
    up: DVec3,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", default_value_t = 35.0, value_parser = parse_fov)]
    fov: f64,
}

fn parse_fov(text: &str) -> anyhow::Result<f64> {
    let degrees = parse_positive(text)?;
    ensure!(degrees < 180.0, "expected less than 180 degrees");
    Ok(degrees)
}

impl CameraArgs {
    /// The scene's own camera, if one was named.
    pub fn of_scene(&self, bundle: &Bundle) -> anyhow::Result<Option<Camera>> {
        self.camera.as_ref().map(|name| named(bundle.catalog()?.cameras(), name)).transpose()
    }

    /// The camera that the other options describe, less the bundle's origin.
    pub fn framing(&self, kept: &Kept, aspect: f64) -> anyhow::Result<Camera> {
        let bundle = kept.bundle;
        let bounds = kept.bounds()?.unwrap_or([DVec3::NEG_ONE, DVec3::ONE]);
        let less_origin = |point: DVec3| point - DVec3::from(bundle.origin());
        let target = self.look_at.map_or(bounds[0].midpoint(bounds[1]), less_origin);
        let (up, yfov) = (self.up, self.fov.to_radians());

        let eye = self.eye.map_or_else(|| framing_eye(bounds, target, up, yfov, aspect), less_origin);
        let forward = (target - eye)
            .try_normalize()
            .ok_or_else(|| misuse("--eye is at the point that it should look at"))?;
        Ok(looking_along(eye, forward, up, Projection::Perspective { yfov }))
    }
}

fn named(cameras: Vec<Camera>, name: &str) -> anyhow::Result<Camera> {
    let by_index = name.parse().ok().and_then(|index: usize| cameras.get(index));
    if let Some(camera) = by_index.or_else(|| cameras.iter().find(|camera| camera.name == name)) {
        return Ok(camera.clone());
    }
    ensure!(!cameras.is_empty(), "the scene has no cameras; leave out --camera, or give --eye");
    let known: Vec<String> =
        cameras.iter().enumerate().map(|(index, camera)| format!("{index} {:?}", camera.name)).collect();
    bail!("the scene has no camera {name:?}; the choices are {}", known.join(", "))
}
