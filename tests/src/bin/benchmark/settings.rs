//! What every part is given.

use raykiln_kernels::cuda::Context;

use crate::scenes::Scenes;

pub struct Settings {
    pub scenes: Scenes,
    pub runs: usize,
    pub gpu: anyhow::Result<Context>,
}

impl Settings {
    /// Holding it also keeps the GPU awake between processes.
    pub fn gpu(&self) -> anyhow::Result<&Context> {
        self.gpu.as_ref().map_err(|error| anyhow::anyhow!("this part needs a GPU: {error}"))
    }
}
