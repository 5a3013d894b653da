//! Numbers, points and directions in arguments.

use anyhow::{Context, bail};
use glam::DVec3;
use raykiln_baker::import::Origin;

pub fn parse_finite(text: &str) -> anyhow::Result<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).context("expected a number")
}

pub fn parse_positive(text: &str) -> anyhow::Result<f64> {
    parse_finite(text).ok().filter(|&number| number > 0.0).context("expected a number above zero")
}

pub fn parse_distance(text: &str) -> anyhow::Result<f64> {
    parse_finite(text).ok().filter(|&number| number >= 0.0).context("expected zero or a number above it")
}

pub fn parse_point(text: &str) -> anyhow::Result<DVec3> {
    let Ok(Origin::At(point)) = text.parse() else { bail!("expected three numbers, such as 1.5,0,-2") };
    Ok(point.into())
}

/// Three numbers, or an axis such as `z` or `-Y`.
pub fn parse_direction(text: &str) -> anyhow::Result<DVec3> {
    let (sign, letter) =
        text.strip_prefix('-').map_or((1.0, text.trim_start_matches('+')), |letter| (-1.0, letter));
    match ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(letter)) {
        Some(axis) => Ok(DVec3::AXES[axis] * sign),
        None => parse_point(text)?.try_normalize().context("a direction must not be zero"),
    }
}

/// A width and a height.
pub fn parse_size(text: &str, most: u32) -> anyhow::Result<[u32; 2]> {
    let side = |digits: &str| digits.trim().parse().ok().filter(|side| (1..=most).contains(side));
    let size =
        text.split_once(['x', 'X', '×', ',']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.with_context(|| format!("expected a size such as 1280x720, with sides from 1 to {most}"))
}
