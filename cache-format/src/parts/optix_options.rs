//! How a bundle's OptiX parts are to be made.
//!
//! The choice is a portable part, so it names the entry, and outlives the target parts that it shapes.

use crate::{Entry, Error, Key, Part, Section, SectionFormat};

/// The kind of the part.
pub const KIND: &str = "optix-options";

/// The number of ray types, then 0 or 1 for any-hit and for debugging.
const OPTIONS: SectionFormat<[u32; 3]> = SectionFormat::required("options", 1);

/// What a bundle's OptiX parts are baked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How many hit records each run of triangles has: from 1, the default, to [`Options::MAX_RAY_TYPES`].
    pub ray_types: u32,
    /// Whether the application's any-hit programs run, once for each triangle.
    pub any_hit: bool,
    /// Whether OptiX's validation and exceptions are on, which can slow a launch many times over.
    pub debug: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { ray_types: 1, any_hit: false, debug: false }
    }
}

impl Options {
    /// OptiX's stride between hit records has four bits.
    pub const MAX_RAY_TYPES: u32 = 15;

    /// Those that `bundle` was baked with.
    pub fn of(bundle: &impl AsRef<Entry>) -> Result<Options, Error> {
        let Some(part) = bundle.as_ref().portable_part(KIND) else { return Ok(Options::default()) };
        part.require_only(&[OPTIONS.id()])?;
        match part.record(&OPTIONS)? {
            [ray_types @ 1..=Self::MAX_RAY_TYPES, any_hit @ ..=1, debug @ ..=1] => {
                Ok(Options { ray_types, any_hit: any_hit == 1, debug: debug == 1 })
            }
            _ => Err(part.malformed("its OptiX options are out of range")),
        }
    }

    pub(super) fn words(self) -> [u32; 3] {
        [self.ray_types, self.any_hit.into(), self.debug.into()]
    }

    /// The part that records them. The defaults need none.
    pub fn part(self) -> Option<Part> {
        let key = Key::builder("raykiln optix options").input(bytemuck::bytes_of(&self.words())).finish();
        (self != Options::default())
            .then(|| Part::new(KIND, key, vec![Section::new(&OPTIONS, vec![self.words()])]))
    }
}
