//! What is on a GPU cannot be used, or freed, in a fork.

use std::mem::ManuallyDrop;
use std::process;
use std::sync::{Arc, OnceLock};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use raykiln_loader::Backend;

use crate::error::Error;

/// The process in which a tracer first started on a GPU.
static GPU_OWNER: OnceLock<u32> = OnceLock::new();

fn check_fork(backend: Backend) -> PyResult<()> {
    let is_forked = || GPU_OWNER.get().is_some_and(|&owner| owner != process::id());
    if matches!(backend, Backend::Cuda | Backend::Optix) && is_forked() {
        return Err(Error::new_err(
            "CUDA cannot be used after a fork; start workers with the 'spawn' or 'forkserver' method, or trace on 'cpu'",
        ));
    }
    Ok(())
}

pub fn usable_backend(name: &str) -> PyResult<Backend> {
    let all = [Backend::Auto, Backend::Cpu, Backend::Cuda, Backend::Optix];
    let unknown =
        || PyValueError::new_err(format!("backend is 'auto', 'cpu', 'cuda' or 'optix', not {name:?}"));
    let backend = all.into_iter().find(|backend| backend.to_string() == name).ok_or_else(unknown)?;
    check_fork(backend).map(|()| backend)
}

/// A tracer or a world.
pub struct Started<T: Send + Sync> {
    inner: ManuallyDrop<Arc<T>>,
    pub backend: Backend,
}

impl<T: Send + Sync> Started<T> {
    pub fn new(backend: Backend, inner: T) -> Self {
        if backend != Backend::Cpu {
            GPU_OWNER.get_or_init(process::id);
        }
        Started { inner: ManuallyDrop::new(Arc::new(inner)), backend }
    }

    pub fn usable(&self) -> PyResult<&Arc<T>> {
        check_fork(self.backend).map(|()| &*self.inner)
    }

    /// For what calls no driver.
    pub fn on_host(&self) -> &T {
        &self.inner
    }
}

impl<T: Send + Sync> Drop for Started<T> {
    fn drop(&mut self) {
        // Freeing calls the driver, which a fork cannot do, and waits for all work on the GPU.
        if self.usable().is_ok() {
            // SAFETY: this is its last use.
            let inner = unsafe { ManuallyDrop::take(&mut self.inner) };
            Python::try_attach(|py| py.detach(|| drop(inner)));
        }
    }
}
