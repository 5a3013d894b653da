//! A world's assets on a GPU, under each filter that has been used.

use std::sync::{Arc, Weak};

use bytemuck::Zeroable;
use raykiln_cache_format::parts::MappedBvh;
use raykiln_kernels::cuda::trace::Tree;
use raykiln_kernels::cuda::world::DeviceAsset;
use raykiln_kernels::cuda::{Buffer, Stream};
use raykiln_kernels::sieve::DeviceSieve;

use crate::backend::gpu::UploadedIds;
use crate::backend::world::asset::{Asset, Baked};
use crate::backend::world::roster::Roster;
use crate::query::Recipe;
use crate::{Error, Filter};

/// Its tree and its ids, which are uploaded once.
pub fn uploaded<'a>(baked: &'a Baked, stream: &Stream) -> Result<&'a (Tree, UploadedIds), Error> {
    baked.uploaded.get_or_make(|| {
        baked.bundle.while_unchanged(|| {
            let tree = Tree::upload(stream, MappedBvh::unchecked_arrays(baked.bundle.scene()))?;
            Ok((tree, UploadedIds::new(stream, &baked.ids)?))
        })
    })
}

/// It keeps alive all that it points to.
pub struct Table {
    pub assets: Buffer<DeviceAsset>,
    revision: u64,
    recipe: Option<Weak<Recipe>>,
    _held: Vec<(Arc<Asset>, Option<Buffer<u8>>)>,
}

impl Table {
    fn new(roster: &Roster, filter: Option<&Filter>, stream: &Stream) -> Result<Table, Error> {
        fn copy_of<T: bytemuck::Pod + Send + Sync>(
            stream: &Stream,
            elements: &[T],
        ) -> Result<Buffer<T>, Error> {
            let buffer = Buffer::new(stream.context(), elements.len())?;
            Ok(buffer.write(stream, 0, elements).map(|()| buffer)?)
        }
        let (mut rows, mut held) = (Vec::new(), Vec::new());
        for asset in roster.assets() {
            let row = rows.push_mut(DeviceAsset::zeroed());
            let Some(asset) = asset else { continue };
            let (tree, ids) = uploaded(&asset.baked, stream)?;
            let rules = asset.sieve(filter)?.map(|sieve| copy_of(stream, sieve.rules())).transpose()?;
            let sieve =
                DeviceSieve { rules: rules.as_ref().map_or(0, Buffer::address), ids: ids.on_device() };
            *row = DeviceAsset { bvh: tree.bvh, sieve };
            held.push((asset.clone(), rules));
        }
        let recipe = filter.map(|filter| Arc::downgrade(&filter.recipe));
        Ok(Table { assets: copy_of(stream, &rows)?, revision: roster.revision, recipe, _held: held })
    }
}

#[derive(Default)]
pub struct Tables(Vec<Arc<Table>>);

impl Tables {
    pub fn get(
        &mut self,
        roster: &Roster,
        filter: Option<&Filter>,
        stream: &Stream,
    ) -> Result<Arc<Table>, Error> {
        let wanted = (roster.revision, filter.map(|filter| Arc::as_ptr(&filter.recipe)));
        if let Some(table) =
            self.0.iter().find(|it| (it.revision, it.recipe.as_ref().map(Weak::as_ptr)) == wanted)
        {
            return Ok(table.clone());
        }
        Ok(self.0.push_mut(Arc::new(Table::new(roster, filter, stream)?)).clone())
    }

    /// Frees those of other assets, or of filters that are gone. That waits for the GPU.
    pub fn tidy(&mut self, roster: &Roster) {
        self.0.retain(|it| {
            it.revision == roster.revision && it.recipe.as_ref().is_none_or(|it| it.strong_count() > 0)
        });
    }
}
