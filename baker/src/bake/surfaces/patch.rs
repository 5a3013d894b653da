//! What both parts are made from, and the steps that they share.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::Error;
use crate::scene::{Look, Mesh};

/// One of a scene's primitives.
pub struct Patch<'a> {
    pub mesh: &'a Mesh,
    pub triangles: &'a [[u32; 3]],
    pub look: &'a Look,
}

/// An index must fit in 31 bits.
pub fn check_lengths(lengths: &[usize], what: &'static str) -> Result<(), Error> {
    let limit = i32::MAX as usize;
    if lengths.iter().all(|&length| length <= limit) { Ok(()) } else { Err(Error::TooLarge { what, limit }) }
}

/// A fraction in 65,535ths.
pub fn in_steps(fraction: f32) -> u16 {
    (fraction * 65535.0).round() as u16
}

/// Each of these once, made into something by several threads.
pub fn each_once<T: Send, U: Send + Sync, K: Ord + Send + Sync>(
    items: impl Iterator<Item = (K, U)>,
    make: impl Fn(&U) -> Result<T, Error> + Sync,
) -> Result<BTreeMap<K, T>, Error> {
    let items = Vec::from_iter(BTreeMap::from_iter(items));
    let made: Vec<_> =
        items.into_par_iter().with_max_len(1).map(|(key, item)| Ok((key, make(&item)?))).collect();
    made.into_iter().collect()
}
