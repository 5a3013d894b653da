//! Makes a scene's [`Windings`]: clusters of its triangles, each of which a point far enough away takes as a whole
//! (Barill et al. 2018). They follow the BVH, so instances share theirs. A closed one is exactly nothing from outside.

mod gather;
mod sum;

use raykiln_cache_format::parts::MACHINE;
use raykiln_cache_format::parts::scene::Gas;
use raykiln_cache_format::parts::tree::Bvh;
use raykiln_cache_format::{Key, Part, Section};

use crate::sieve::Sieve;
use crate::windings::{FAMILIES, Windings};

/// Raise this with any change that gives a scene other ones.
const REVISION: u32 = 3;

impl Windings {
    /// That of their part, for the scene part with this key.
    pub fn key(scene: Key, sieve: Option<&Sieve>) -> Key {
        let key = Key::builder("raykiln windings").input(REVISION.to_le_bytes()).input(scene.as_bytes());
        key.input(sieve.map_or(&[][..], Sieve::rules)).finish()
    }

    /// Makes that part, for a BVH with these GASes which may be deformable.
    pub fn part(key: Key, bvh: &Bvh, gases: (&[Gas], bool), sieve: Option<&Sieve>) -> Part {
        let families = Section::new(&FAMILIES, gather::families(bvh, gases, sieve));
        Part::new("windings", key, vec![families, Section::new(&MACHINE, Windings::TARGET.into())])
    }
}
