//! What bodies are made of.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use raykiln_cache_format::parts::MappedBvh;
use raykiln_kernels::ids::Ids;
use raykiln_kernels::sieve::Sieve;
use raykiln_kernels::world::Extent;

use crate::query::{Recipe, sieve_of};
use crate::{Bundle, Error, Filter};

/// A bundle that is ready for a world. All its bodies there share one.
pub struct Baked {
    pub bundle: Bundle,
    pub mapped: MappedBvh,
    pub ids: Arc<Ids>,
    pub extent: Extent,
    #[cfg(feature = "cuda")]
    pub uploaded: crate::lazy::Lazy<(raykiln_kernels::cuda::trace::Tree, crate::backend::gpu::UploadedIds)>,
}

impl Baked {
    pub fn new(bundle: &Bundle, mapped: MappedBvh) -> Result<Baked, Error> {
        Ok(Baked {
            bundle: bundle.clone(),
            ids: bundle.ids()?.clone(),
            extent: Extent::of(&mapped.bvh(), bundle.origin()),
            mapped,
            #[cfg(feature = "cuda")]
            uploaded: Default::default(),
        })
    }
}

/// A bundle under the filter that it was added with.
pub struct Asset {
    pub baked: Arc<Baked>,
    own: Option<Filter>,
    /// What each query's filter comes to with that.
    sieves: Mutex<Vec<(Weak<Recipe>, Arc<Sieve>)>>,
}

impl Asset {
    pub fn new(baked: Arc<Baked>, own: Option<Filter>) -> Asset {
        Asset { baked, own, sieves: Mutex::default() }
    }

    /// Equal for those that are alike, while they live.
    pub fn identity(&self) -> [usize; 2] {
        [Arc::as_ptr(&self.baked).addr(), self.own.as_ref().map_or(0, |own| Arc::as_ptr(&own.recipe).addr())]
    }

    /// What rays pass through, under a world's filter too.
    pub fn sieve(&self, filter: Option<&Filter>) -> Result<Option<Arc<Sieve>>, Error> {
        let Some(Filter { recipe, .. }) = filter else {
            return Ok(self.own.as_ref().and_then(Filter::sieve).cloned());
        };
        let known = || self.sieves.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, sieve)) = known().iter().find(|(own, _)| own.as_ptr() == Arc::as_ptr(recipe)) {
            return Ok(Some(sieve.clone()));
        }
        let (Baked { bundle, mapped, .. }, own) = (&*self.baked, self.own.iter().map(|own| &*own.recipe));
        let found = recipe.part_in(bundle, true)?;
        let sieve = Arc::new(sieve_of(&Vec::from_iter(own.chain([&found])), bundle, mapped)?);
        let mut known = known();
        known.retain(|(own, _)| own.strong_count() > 0);
        known.push((Arc::downgrade(recipe), sieve.clone()));
        Ok(Some(sieve))
    }
}
