//! How much a file may ask for.
//!
//! Compression, sparse accessors and reuse all let a few bytes declare any amount of geometry, so fixed limits
//! high enough for real scenes would still let a tiny file exhaust the memory. The [`Budget`] therefore grows
//! with the input.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::fault::{Result, refuse};

/// The most elements in an accessor, and the most vertices or triangles in a mesh.
pub const MAX_ELEMENTS: usize = 1 << 30;
pub const MAX_INSTANCES: usize = 1 << 28;

/// Cutting one takes time by the square of its corners.
pub const MAX_CONCAVE_CORNERS: usize = 1 << 14;

const FREE_BYTES: usize = 256 << 20;
const BYTES_PER_INPUT_BYTE: usize = 256;

pub fn check(count: usize, limit: usize, things: &str) -> Result<()> {
    if count > limit {
        refuse!(TooLarge, "{count} {things} are over the limit of {limit}");
    }
    Ok(())
}

/// The bytes that an import may decode. Nothing is ever returned to it, so it bounds time as well as memory.
pub struct Budget {
    input_bytes: usize,
    left: AtomicUsize,
}

impl Budget {
    pub fn for_input(input_bytes: usize) -> Budget {
        Budget { input_bytes, left: AtomicUsize::new(allowance(input_bytes)) }
    }

    /// For a further file that has been read.
    pub fn add_input(&mut self, bytes: usize) {
        self.input_bytes += bytes;
        *self.left.get_mut() += bytes * BYTES_PER_INPUT_BYTE;
    }

    /// Pays for `count` things of `bytes_each`, before they are made.
    pub fn spend(&self, count: usize, bytes_each: usize) -> Result<()> {
        let bytes = count.saturating_mul(bytes_each);
        if self.left.update(Relaxed, Relaxed, |left| left.saturating_sub(bytes)) < bytes {
            refuse!(
                TooLarge,
                "the scene decodes to over {} MiB, the limit for {} bytes of input; if it repeats geometry, \
                 place one mesh many times instead",
                allowance(self.input_bytes) >> 20,
                self.input_bytes
            );
        }
        Ok(())
    }

    pub fn spend_on_image(&self, bytes: u64) -> Result<()> {
        self.spend(bytes.try_into().unwrap_or(usize::MAX), 1).or_else(|_| {
            let (limit, input) = (allowance(self.input_bytes) >> 20, self.input_bytes);
            refuse!(
                TooLarge,
                "with this image the scene decodes to over {limit} MiB, the limit for {input} bytes of input"
            )
        })
    }

    /// Pays for a copy of a name, which may be long and placed many times.
    pub fn spend_on_name(&self, name: Option<&str>) -> Result<()> {
        self.spend(name.map_or(0, str::len), 1)
    }
}

fn allowance(input_bytes: usize) -> usize {
    input_bytes.saturating_mul(BYTES_PER_INPUT_BYTE).saturating_add(FREE_BYTES)
}
