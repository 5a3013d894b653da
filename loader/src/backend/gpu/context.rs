//! Which CUDA context a tracer works in.

use std::ptr::with_exposed_provenance_mut;

use raykiln_kernels::cuda::{Context, Device};

use crate::Error;

#[derive(Clone, Copy, Debug)]
pub enum ContextChoice {
    /// That of the GPU with this number.
    Primary(u32),
    /// The application's, by its address.
    Borrowed(usize),
}

impl Default for ContextChoice {
    fn default() -> Self {
        ContextChoice::Primary(0)
    }
}

impl ContextChoice {
    /// # Safety
    /// A borrowed context must outlive the result and everything made in it.
    pub unsafe fn open(self) -> Result<Context, Error> {
        Ok(match self {
            ContextChoice::Primary(ordinal) => Context::primary(Device::open(ordinal)?)?,
            // SAFETY: as the caller promised.
            ContextChoice::Borrowed(address) => unsafe {
                Context::borrowed(with_exposed_provenance_mut(address))?
            },
        })
    }
}
