//! A filter's rules on a GPU.

use std::sync::Arc;

use raykiln_kernels::cuda::{Address, Buffer, Stream};
use raykiln_kernels::sieve::Sieve;
use raykiln_kernels::windings::Windings;

use super::annex::Annex;
use crate::Error;

pub struct UploadedRules {
    rules: Buffer<u8>,
    windings: Annex,
}

impl UploadedRules {
    pub fn new(stream: &Stream, sieve: &Sieve) -> Result<Arc<UploadedRules>, Error> {
        let rules = Buffer::new(stream.context(), sieve.rules().len())?;
        rules.write(stream, 0, sieve.rules())?;
        Ok(Arc::new(UploadedRules { rules, windings: Annex::default() }))
    }

    pub fn address(&self) -> Address {
        self.rules.address()
    }

    pub fn provide_windings(&self, stream: &Stream, windings: &Windings) -> Result<(), Error> {
        self.windings.provide(stream, &[windings.bytes()], (&self.rules, Sieve::WINDINGS_OFFSET))
    }
}
