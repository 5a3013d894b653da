//! What bodies are made of.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use raykiln_cache_format::parts::{MappedBvh, SceneView};
use raykiln_kernels::ids::Ids;
use raykiln_kernels::refit::Rig;
use raykiln_kernels::sieve::Sieve;
use raykiln_kernels::world::Extent;

use crate::query::{Recipe, sieve_of};
use crate::{Bundle, Error, Filter, Key};

/// A scene that is ready for a world. All its bodies there share one.
pub struct SharedScene {
    pub bundle: Bundle,
    pub mapped: MappedBvh,
    pub ids: Arc<Ids>,
    /// What a ray with no filter has.
    holes: Option<Filter>,
    pub extent: Extent,
    /// Where it is deformable.
    pub rig: Option<Rig>,
    #[cfg(feature = "cuda")]
    pub on_gpu: super::uploads::Uploads,
}

impl SharedScene {
    pub fn new(bundle: &Bundle, mapped: MappedBvh) -> Result<SharedScene, Error> {
        bundle.entry().secure()?;
        Ok(SharedScene {
            bundle: bundle.clone(),
            ids: bundle.ids()?.clone(),
            holes: Filter::of_holes(bundle, &mapped)?,
            extent: Extent::of(&mapped.bvh(), bundle.origin()),
            rig: if bundle.is_deformable() {
                Rig::of(&SceneView::open(bundle.scene())?, &mapped.bvh())?
            } else {
                None
            },
            mapped,
            #[cfg(feature = "cuda")]
            on_gpu: Default::default(),
        })
    }
}

pub type Identity = (Key, usize);

/// A bundle under the filter that it was added with. A deformable body has one of its own.
pub struct Asset {
    pub scene: Arc<SharedScene>,
    /// It has the same scene as that, but may have other programs.
    pub bundle: Bundle,
    own: Option<Filter>,
    /// What each query's filter comes to with that.
    sieves: Mutex<Vec<(Weak<Recipe>, Arc<Sieve>)>>,
    /// Its own tree, where it is deformable.
    #[cfg(feature = "cuda")]
    pub shape: Option<Arc<raykiln_kernels::cuda::world::DeviceShape>>,
    /// Its bundle's.
    #[cfg(feature = "cuda")]
    pub programs: crate::lazy::Lazy<Vec<super::program_file::ProgramFile>>,
}

impl Asset {
    pub fn new(scene: Arc<SharedScene>, bundle: &Bundle, own: Option<Filter>) -> Asset {
        Asset {
            scene,
            bundle: bundle.clone(),
            own,
            sieves: Mutex::default(),
            #[cfg(feature = "cuda")]
            shape: None,
            #[cfg(feature = "cuda")]
            programs: Default::default(),
        }
    }

    /// Equal for those that bodies can share, while they live. `None` for a deformable one.
    pub fn identity(&self) -> Option<Identity> {
        let filter = self.own.as_ref().map_or(0, |own| Arc::as_ptr(&own.recipe).addr());
        self.scene.rig.is_none().then(|| (self.bundle.key(), filter))
    }

    /// What rays pass through, under a world's filter too.
    pub fn sieve(&self, filter: Option<&Filter>) -> Result<Option<Arc<Sieve>>, Error> {
        let Some(Filter { recipe, .. }) = filter else {
            return Ok(self.own.as_ref().or(self.scene.holes.as_ref()).and_then(Filter::sieve).cloned());
        };
        let known = || self.sieves.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, sieve)) = known().iter().find(|(own, _)| own.as_ptr() == Arc::as_ptr(recipe)) {
            return Ok(Some(sieve.clone()));
        }
        let (SharedScene { bundle, mapped, .. }, own) =
            (&*self.scene, self.own.iter().map(|own| &*own.recipe));
        let found = recipe.part_in(bundle, true)?;
        let sieve = Arc::new(sieve_of(&Vec::from_iter(own.chain([&found])), bundle, mapped)?);
        let mut known = known();
        known.retain(|(own, _)| own.strong_count() > 0);
        known.push((Arc::downgrade(recipe), sieve.clone()));
        Ok(Some(sieve))
    }
}
