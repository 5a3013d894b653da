//! The options that say which rays a sensor sends.

use anyhow::{Context, bail, ensure};
use glam::DVec3;
use raykiln_loader::Pattern;

use crate::cli::numbers::{parse_direction, parse_finite, parse_positive, parse_size};
use crate::cli::options::misuse;

const MAX_SIDE: u32 = 1 << 14;

/// Elevations, in degrees.
#[derive(Clone)]
struct Rings(Vec<f64>);

#[derive(clap::Args)]
#[command(next_help_heading = "The sensor (by default, a spinning lidar), which looks along its +X")]
pub struct SensorArgs {
    /// The lidar's elevations in degrees: a list, or so many evenly from one to another
    #[arg(long, group = "sensor", value_name = "A,B,...|FROM:TO:COUNT", default_value = "-15:15:16", allow_hyphen_values = true, value_parser = parse_rings)]
    rings: Rings,
    /// How many rays each of its rings has
    #[arg(long, value_name = "N", default_value_t = 1024, conflicts_with_all = ["pinhole", "height_grid"])]
    columns: u32,
    /// A depth camera with this many pixels
    #[arg(long, group = "sensor", value_name = "WIDTHxHEIGHT", value_parser = |text: &str| parse_size::<2>(text, MAX_SIDE))]
    pinhole: Option<[u32; 2]>,
    /// Its vertical field of view [default: 60]
    #[arg(long, value_name = "DEGREES", value_parser = parse_finite)]
    fov: Option<f64>,
    /// A height scanner: a level grid of this many rays, straight down
    #[arg(long, group = "sensor", value_name = "COLUMNSxROWS", requires = "spacing", value_parser = |text: &str| parse_size::<2>(text, MAX_SIDE))]
    height_grid: Option<[u32; 2]>,
    /// How far apart those are
    #[arg(long, value_name = "DISTANCE", value_parser = parse_positive)]
    spacing: Option<f64>,
    /// Which of the sensor's axes is up
    #[arg(long, value_name = "AXIS|X,Y,Z", default_value = "y", allow_hyphen_values = true, value_parser = parse_direction)]
    up: DVec3,
}

fn parse_rings(text: &str) -> anyhow::Result<Rings> {
    let angle = |text| parse_finite(text).context("expected angles such as -10,0,2.5 or -15:15:16");
    if let Ok(count @ 2..) = text.trim().parse::<u32>() {
        bail!("rings are elevations, not a count: write -15:15:{count} for so many, or {count}.0 for one");
    }
    let [from, to, count] = Vec::from_iter(text.split(':'))[..] else {
        return text.split(',').map(angle).collect::<Result<_, _>>().map(Rings);
    };
    let (from, to, count) = (angle(from)?, angle(to)?, count.trim().parse().unwrap_or(0));
    ensure!((2..=MAX_SIDE).contains(&count), "expected from 2 to {MAX_SIDE} rings after the last colon");
    let part = |ring| f64::from(ring) / f64::from(count - 1);
    Ok(Rings((0..count).map(|ring| from * (1.0 - part(ring)) + to * part(ring)).collect()))
}

impl SensorArgs {
    pub fn pattern(&self) -> anyhow::Result<Pattern> {
        let up = self.up.into();
        let pattern = match (self.pinhole, self.fov, self.height_grid, self.spacing) {
            (None, None, None, None) => Pattern::lidar(&self.rings.0, self.columns, up),
            (Some([width, height]), fov, None, None) => {
                Pattern::pinhole(width, height, fov.unwrap_or(60.0), up)
            }
            (None, None, Some([columns, rows]), Some(spacing)) => {
                Pattern::height_grid(columns, rows, spacing, up)
            }
            _ => return Err(misuse("--fov is for --pinhole, and --spacing for --height-grid")),
        };
        pattern.map_err(|error| misuse(&error.to_string()))
    }
}
