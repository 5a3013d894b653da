//! One channel of an image, and the least and the most that it has under a triangle.

use std::ops::RangeInclusive;

use glam::DVec2;
use raykiln_cache_format::parts::texture::Wrap;

use crate::Error;
use crate::scene::{Image, Map};

pub const RED: usize = 0;
pub const ALPHA: usize = 3;
/// The red of an image that is opaque all over.
pub const ALPHA_OR_RED: usize = 4;

/// A box of texels is judged by at most about this many cells a side.
const CELLS: i64 = 8;

pub struct Channel {
    size: [u32; 2],
    texels: Vec<u8>,
    /// The least and the most in cells of 2, 4, 8... texels a side.
    levels: Vec<Vec<[u8; 2]>>,
}

impl Channel {
    pub fn new(image: &Image, index: usize) -> Result<Channel, Error> {
        let texels = image.decode()?;
        let is_opaque = || texels.iter().all(|texel| texel[ALPHA] == u8::MAX);
        let index = if index == ALPHA_OR_RED && is_opaque() { RED } else { index.min(ALPHA) };
        let texels = texels.iter().map(|texel| texel[index]).collect();
        let mut channel = Channel { size: image.size(), texels, levels: Vec::new() };
        while let (finer, [width, height]) = (channel.levels.len(), channel.cells(channel.levels.len()))
            && width.max(height) > CELLS
        {
            let halves = |side: i64| (0..side).step_by(2).map(move |at| at..=(at + 1).min(side - 1));
            let cells =
                halves(height).flat_map(|rows| halves(width).map(move |columns| (columns, rows.clone())));
            channel.levels.push(cells.map(|(columns, rows)| channel.within(finer, columns, rows)).collect());
        }
        Ok(channel)
    }

    /// How many bits a texel needs, and the texels in words.
    pub fn packed(&self) -> (u8, Vec<u32>) {
        let bits = if self.texels.iter().all(|texel| matches!(texel, 0 | 255)) { 1 } else { 8 };
        let word =
            |run: &[u8]| run.iter().rfold(0, |word, &texel| word << bits | u32::from(texel >> (8 - bits)));
        (bits, self.texels.chunks(32 / usize::from(bits)).map(word).collect())
    }

    /// Bounds on what sampling gives within a triangle whose corners have these coordinates.
    pub fn under(&self, map: &Map, corners: [[f32; 2]; 3]) -> [u8; 2] {
        let size = DVec2::from(self.size.map(f64::from));
        let [a, b, c] = corners.map(|corner| DVec2::from(corner.map(f64::from)) * size);
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        // A blend reaches half a texel, and a hit's coordinates are rounded.
        let reach = low.abs().max(high.abs()) * 1e-6 + if map.is_nearest { 0.01 } else { 0.51 };
        let [across, down] = [0, 1].map(|axis| {
            let ends = [low - reach, high + reach].map(|end| end[axis].floor().clamp(-1e12, 1e12) as i64);
            folded(ends, self.size[axis].into(), map.wraps[axis])
        });
        let boxes = across.iter().flat_map(|columns| down.iter().map(move |rows| (columns, rows)));
        union(boxes.filter(|(columns, rows)| !columns.is_empty() && !rows.is_empty()).map(
            |(columns, rows)| {
                let longest = (columns.end() - columns.start()).max(rows.end() - rows.start());
                let level = (0..self.levels.len())
                    .find(|level| longest >> level < CELLS)
                    .unwrap_or(self.levels.len());
                let cells = |texels: &RangeInclusive<i64>| texels.start() >> level..=texels.end() >> level;
                self.within(level, cells(columns), cells(rows))
            },
        ))
    }

    fn cells(&self, level: usize) -> [i64; 2] {
        self.size.map(|side| side.div_ceil(1 << level).into())
    }

    fn within(&self, level: usize, columns: RangeInclusive<i64>, rows: RangeInclusive<i64>) -> [u8; 2] {
        let [width, _] = self.cells(level);
        let cells = rows.flat_map(|row| columns.clone().map(move |column| (row * width + column) as usize));
        match level.checked_sub(1) {
            None => union(cells.map(|cell| [self.texels[cell]; 2])),
            Some(level) => union(cells.map(|cell| self.levels[level][cell])),
        }
    }
}

fn union(bounds: impl Iterator<Item = [u8; 2]>) -> [u8; 2] {
    bounds.fold([255, 0], |[least, most], [low, high]| [least.min(low), most.max(high)])
}

/// The texels that those from `first` to `last` stand for. The second run may be empty.
fn folded([first, last]: [i64; 2], side: i64, wrap: Wrap) -> [RangeInclusive<i64>; 2] {
    let (none, edge) = (RangeInclusive::new(1, 0), side - 1);
    if wrap == Wrap::CLAMP {
        return [first.clamp(0, edge)..=last.clamp(0, edge), none];
    }
    let [first_tile, last_tile] = [first, last].map(|texel| texel.div_euclid(side));
    let in_tile = |tile: i64| match [first, last].map(|texel| (texel - tile * side).clamp(0, edge)) {
        [low, high] if wrap == Wrap::MIRROR && tile % 2 != 0 => edge - high..=edge - low,
        [low, high] => low..=high,
    };
    match last_tile - first_tile {
        0 => [in_tile(first_tile), none],
        1 => [in_tile(first_tile), in_tile(last_tile)],
        _ => [0..=edge, none],
    }
}
