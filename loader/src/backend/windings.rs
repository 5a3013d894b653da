//! Finds or makes what winding numbers need of a bundle.

use raykiln_cache_format::parts::MappedBvh;
use raykiln_cache_format::parts::scene::GASES;
use raykiln_kernels::sieve::Sieve;
use raykiln_kernels::windings::Windings;

use crate::{Bundle, Cache, Error};

/// Those of what a sieve keeps. They last as long as that, or with none as long as the bundle.
pub fn windings_of<'a>(
    bundle: &'a Bundle,
    sieve: Option<&'a Sieve>,
    cache: Option<&Cache>,
) -> Result<&'a Windings, Error> {
    let place = sieve.map_or(&bundle.ids()?.windings, |sieve| &sieve.windings);
    if let Some(known) = place.get() {
        return Ok(known);
    }
    let (scene, store) = (bundle.scene(), cache.map(Cache::store));
    let key = Windings::key(scene.key(), sieve);
    let windings = match store.and_then(|store| store.part(key).and_then(|part| Windings::open(&part)).ok()) {
        Some(kept) => {
            store.inspect(|store| store.mark_part_used(key));
            kept
        }
        None => {
            let (tree, gases) = (MappedBvh::verified(scene)?, scene.records(&GASES)?);
            let make = || Ok(Windings::part(key, &tree.bvh(), (&gases, bundle.is_deformable()), sieve));
            let part = bundle.while_unchanged(make)?;
            // A cache that cannot be written only costs the next start that time.
            let _ = store.map(|store| store.put_part(&part));
            Windings::open(&part)?
        }
    };
    Ok(place.get_or_init(|| windings))
}
