//! Bringing a world's bundles to the GPU.

use std::sync::Arc;

use bytemuck::Zeroable;
use raykiln_kernels::cuda::Buffer;
use raykiln_kernels::cuda::world::{DeviceAsset, DeviceShape};
use raykiln_kernels::cuda::{DeviceBvh, Tree};
use raykiln_kernels::field::FieldSet;
use raykiln_kernels::ids::DeviceIds;
use raykiln_kernels::sieve::DeviceSieve;

use super::table::Table;
use super::turns::WorldOnGpu;
use crate::backend::gpu::{UploadedIds, UploadedRules};
use crate::backend::windings::windings_of;
use crate::backend::world::asset::{Asset, SharedScene};
use crate::backend::world::roster::Roster;
use crate::{Bundle, Error, Filter};

impl WorldOnGpu {
    /// Uploads all that an asset needs, before the world is locked.
    pub(super) fn welcome(&self, asset: &mut Asset) -> Result<(), Error> {
        let SharedScene { bundle, mapped, rig, .. } = &*asset.scene;
        if let Some(rig) = rig {
            let upload = || Ok(DeviceShape::upload(self.refitters()?, &self.stream, rig, &mapped.bvh())?);
            asset.shape = Some(Arc::new(bundle.while_unchanged(upload)?));
        }
        #[cfg(feature = "optix")]
        if let Some(optix) = &self.optix {
            let scene = || optix.scene_of(&asset.bundle, self.cache.as_ref(), &self.stream);
            asset.scene.on_gpu.optix.get_or_make(scene)?;
        }
        if asset.sieve(None)?.is_some() {
            self.general_walkers()?;
        }
        self.uploaded(asset).map(drop)
    }

    /// Its tree and its ids.
    fn uploaded(&self, asset: &Asset) -> Result<(DeviceBvh, DeviceIds), Error> {
        let SharedScene { bundle, mapped, on_gpu, .. } = &*asset.scene;
        let upload = || bundle.while_unchanged(|| Ok(Tree::upload(&self.stream, mapped.bvh().arrays())?));
        let tree =
            asset.shape.as_ref().map_or_else(|| on_gpu.tree.get_or_make(upload), |shape| Ok(&shape.tree))?;
        Ok((tree.bvh, on_gpu.ids.get_or_make(|| UploadedIds::new(&self.stream, bundle))?.on_device))
    }

    /// Uploads the attributes of each asset of which `fields` needs them.
    pub(super) fn provide<'a>(
        &self,
        assets: impl IntoIterator<Item = &'a Arc<Asset>>,
        fields: impl Fn(&Bundle) -> FieldSet,
    ) -> Result<(), Error> {
        assets.into_iter().try_for_each(|asset| {
            let SharedScene { bundle, on_gpu, .. } = &*asset.scene;
            on_gpu.ids.get().map_or(Ok(()), |ids| ids.provide(&self.stream, bundle, fields(bundle)))
        })
    }

    /// Makes each asset's windings under a filter, before the world is locked.
    pub(super) fn make_windings(&self, filter: Option<&Filter>) -> Result<(), Error> {
        let assets = Vec::from_iter(self.lock().roster.assets().flatten().cloned());
        let make = |asset: &Arc<Asset>| {
            windings_of(&asset.scene.bundle, asset.sieve(filter)?.as_deref(), self.cache.as_ref()).map(drop)
        };
        assets.iter().try_for_each(make)
    }

    pub(super) fn provide_windings(&self, table: &Table) -> Result<(), Error> {
        table.held.iter().try_for_each(|(asset, sifted)| {
            let SharedScene { bundle, on_gpu, .. } = &*asset.scene;
            let windings =
                windings_of(bundle, sifted.as_ref().map(|(sieve, _)| &**sieve), self.cache.as_ref())?;
            match sifted {
                Some((_, rules)) => rules.provide_windings(&self.stream, windings),
                None => on_gpu.ids.get().map_or(Ok(()), |ids| ids.provide_windings(&self.stream, windings)),
            }
        })
    }

    pub(super) fn table_of(&self, roster: &Roster, filter: Option<&Filter>) -> Result<Table, Error> {
        let stream = &self.stream;
        let (mut rows, mut held) = (Vec::new(), Vec::new());
        for asset in roster.assets() {
            let row = rows.push_mut(DeviceAsset::zeroed());
            let Some(asset) = asset else { continue };
            let (bvh, ids) = self.uploaded(asset)?;
            let rules = asset
                .sieve(filter)?
                .map(|sieve| UploadedRules::new(stream, &sieve).map(|own| (sieve, own)))
                .transpose()?;
            let sieve = DeviceSieve { rules: rules.as_ref().map_or(0, |(_, own)| own.address()), ids };
            *row = DeviceAsset { bvh, sieve };
            held.push((asset.clone(), rules));
        }
        let recipe = filter.map(|filter| Arc::downgrade(&filter.recipe));
        let assets = Buffer::new(stream.context(), rows.len())?;
        assets.write(stream, 0, &rows)?;
        let is_sifted = held.iter().any(|(_, rules)| rules.is_some());
        Ok(Table {
            is_sifted,
            #[cfg(feature = "optix")]
            optix: match &self.optix {
                Some(optix) if !is_sifted => optix.bind(roster.assets(), stream)?,
                _ => None,
            },
            assets,
            rows,
            revision: roster.revision,
            recipe,
            held,
        })
    }
}
