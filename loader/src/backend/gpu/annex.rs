//! Arrays that are added to a record on a GPU when first needed.

use bytemuck::cast_slice;
use raykiln_kernels::cuda::{Buffer, Stream};

use crate::Error;
use crate::lazy::Lazy;

#[derive(Default)]
pub struct Annex {
    copies: Lazy<Vec<Buffer<u8>>>,
    is_linked: Lazy<()>,
}

impl Annex {
    /// Uploads them once, and writes their addresses at this offset of `record`. No work that is under way reads those.
    pub fn provide(
        &self,
        stream: &Stream,
        arrays: &[&[u8]],
        (record, offset): (&Buffer<u8>, usize),
    ) -> Result<(), Error> {
        // Threads that race may each upload, but only the copies that are kept are ever pointed to.
        let copy = || arrays.iter().map(|bytes| Buffer::from_slice(stream, bytes)).collect();
        let addresses = Vec::from_iter(self.copies.get_or_make(copy)?.iter().map(Buffer::address));
        Ok(self.is_linked.get_or_make(|| record.write(stream, offset, cast_slice(&addresses))).copied()?)
    }
}
