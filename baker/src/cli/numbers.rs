//! Numbers, points and directions in arguments.

use anyhow::{Context, bail};
use glam::DVec3;

use crate::import::Origin;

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

/// Lengths with `x` or commas between them.
pub fn split_lengths(text: &str) -> Option<Vec<u64>> {
    text.split(['x', 'X', '×', ',']).map(|digits| digits.trim().parse().ok()).collect()
}

/// Such as a width and a height.
pub fn parse_size<const N: usize>(text: &str, most: u32) -> anyhow::Result<[u32; N]> {
    let sides = split_lengths(text).filter(|sides| sides.iter().all(|side| (1..=most.into()).contains(side)));
    let example = if N == 2 { "1280x720" } else { "64x32x64" };
    let size =
        sides.and_then(|sides| <[u64; N]>::try_from(sides).ok()).map(|sides| sides.map(|side| side as u32));
    size.with_context(|| format!("expected a size such as {example}, with sides from 1 to {most}"))
}
