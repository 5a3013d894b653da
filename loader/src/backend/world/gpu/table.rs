//! A world's assets on a GPU, under each filter that has been used.

use std::sync::{Arc, Weak};

use raykiln_kernels::cuda::Buffer;
use raykiln_kernels::cuda::world::DeviceAsset;
use raykiln_kernels::sieve::Sieve;

use crate::backend::gpu::UploadedRules;
use crate::backend::world::asset::Asset;
use crate::backend::world::roster::Roster;
use crate::query::Recipe;
use crate::{Error, Filter};

/// An asset, with what a filter keeps of it and the copy of that.
pub type Held = (Arc<Asset>, Option<(Arc<Sieve>, Arc<UploadedRules>)>);

/// It keeps alive all that it points to.
pub struct Table {
    pub assets: Buffer<DeviceAsset>,
    pub rows: Vec<DeviceAsset>,
    /// Whether a filter leaves out anything of them.
    pub is_sifted: bool,
    /// Where OptiX can trace them all, which no filter may sift.
    #[cfg(feature = "optix")]
    pub optix: Option<raykiln_kernels::optix::world::WorldBinding>,
    pub revision: u64,
    pub recipe: Option<Weak<Recipe>>,
    pub held: Vec<Held>,
}

#[derive(Default)]
pub struct Tables(Vec<Arc<Table>>);

impl Tables {
    pub fn get(
        &mut self,
        roster: &Roster,
        filter: Option<&Filter>,
        make: impl FnOnce() -> Result<Table, Error>,
    ) -> Result<Arc<Table>, Error> {
        let wanted = (roster.revision, filter.map(|filter| Arc::as_ptr(&filter.recipe)));
        if let Some(table) =
            self.0.iter().find(|it| (it.revision, it.recipe.as_ref().map(Weak::as_ptr)) == wanted)
        {
            return Ok(table.clone());
        }
        Ok(self.0.push_mut(Arc::new(make()?)).clone())
    }

    /// Frees those of other assets, or of filters that are gone. That waits for the GPU.
    pub fn tidy(&mut self, roster: &Roster) {
        self.0.retain(|it| {
            it.revision == roster.revision && it.recipe.as_ref().is_none_or(|it| it.strong_count() > 0)
        });
    }
}
