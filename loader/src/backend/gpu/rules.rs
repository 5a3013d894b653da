//! A filter's rules on a GPU, and the windings that are added to those or to a bundle's ids.

use std::sync::Arc;

use raykiln_kernels::cuda::{Address, Buffer, Stream};
use raykiln_kernels::sieve::Sieve;
use raykiln_kernels::windings::Windings;

use crate::Error;
use crate::lazy::Lazy;

#[derive(Default)]
pub struct UploadedWindings {
    copy: Lazy<Buffer<u8>>,
    is_linked: Lazy<()>,
}

impl UploadedWindings {
    /// Uploads them once, and writes their address at this offset of `holder`. No work that is under way reads that.
    pub fn provide(
        &self,
        stream: &Stream,
        windings: &Windings,
        (holder, offset): (&Buffer<u8>, usize),
    ) -> Result<(), Error> {
        // Threads that race may each upload, but only the copy that is kept is ever pointed to.
        let address = self.copy.get_or_make(|| Buffer::from_slice(stream, windings.bytes()))?.address();
        Ok(self.is_linked.get_or_make(|| holder.write(stream, offset, &address.to_le_bytes())).copied()?)
    }
}

pub struct UploadedRules {
    rules: Buffer<u8>,
    windings: UploadedWindings,
}

impl UploadedRules {
    pub fn new(stream: &Stream, sieve: &Sieve) -> Result<Arc<UploadedRules>, Error> {
        let rules = Buffer::new(stream.context(), sieve.rules().len())?;
        rules.write(stream, 0, sieve.rules())?;
        Ok(Arc::new(UploadedRules { rules, windings: UploadedWindings::default() }))
    }

    pub fn address(&self) -> Address {
        self.rules.address()
    }

    pub fn provide_windings(&self, stream: &Stream, windings: &Windings) -> Result<(), Error> {
        self.windings.provide(stream, windings, (&self.rules, Sieve::WINDINGS_OFFSET))
    }
}
