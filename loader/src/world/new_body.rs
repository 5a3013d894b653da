//! Adding a body.

use std::sync::{Arc, PoisonError, Weak};

use super::bodies::World;
use crate::backend::world::{Asset, Newcomer, SharedScene};
use crate::{Bundle, Error, Filter, Poses};

const IDENTITY: [[f64; 4]; 3] = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

/// A body that is yet to be [added](NewBody::add).
#[must_use]
pub struct NewBody<'a> {
    world: &'a World,
    bundle: &'a Bundle,
    pose: Poses<&'a [u8]>,
    is_shared: bool,
    part_of: Option<u32>,
    filter: Option<&'a Filter>,
}

impl World {
    /// Begins a body of this bundle.
    pub fn body<'a>(&'a self, bundle: &'a Bundle) -> NewBody<'a> {
        NewBody {
            world: self,
            bundle,
            pose: (&[IDENTITY]).into(),
            is_shared: false,
            part_of: None,
            filter: None,
        }
    }

    /// A bundle is verified once, however often it is placed.
    fn scene_of(&self, bundle: &Bundle) -> Result<Arc<SharedScene>, Error> {
        let (key, known) =
            (bundle.scene().key(), || self.scenes.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(scene) = known().get(&key).and_then(Weak::upgrade) {
            return Ok(scene);
        }
        let scene = Arc::new(bundle.while_unchanged(|| SharedScene::new(bundle, self.options.map(bundle)?))?);
        let mut known = known();
        if known.len() == known.capacity() {
            known.retain(|_, scene| scene.strong_count() > 0);
        }
        known.insert(key, Arc::downgrade(&scene));
        Ok(scene)
    }
}

impl<'a> NewBody<'a> {
    /// One pose, for every environment. The default is the identity.
    pub fn pose(self, pose: impl Into<Poses<&'a [u8]>>) -> Self {
        Self { pose: pose.into(), ..self }
    }

    /// Whether all environments share one pose of it, as of the ground. Then a step costs nothing for it.
    pub fn shared(self, is_shared: bool) -> Self {
        Self { is_shared, ..self }
    }

    /// Makes rays that ignore that body ignore this one too.
    pub fn part_of(self, whole: impl Into<Option<u32>>) -> Self {
        Self { part_of: whole.into(), ..self }
    }

    /// Makes all rays pass through what one of its bundle's filters ignores.
    pub fn filter(self, filter: impl Into<Option<&'a Filter>>) -> Self {
        Self { filter: filter.into(), ..self }
    }

    /// Adds it, and returns its id. Those count from 0.
    pub fn add(self) -> Result<u32, Error> {
        let NewBody { world, bundle, pose, is_shared, part_of, filter } = self;
        filter.map(|filter| filter.check_is_of(bundle)).transpose()?;
        let pose = pose.only().map_err(Error::BadQuery)?;
        world.bodies.add(Newcomer {
            asset: Asset::new(world.scene_of(bundle)?, bundle, filter.cloned()),
            pose,
            is_shared,
            part_of,
        })
    }
}
