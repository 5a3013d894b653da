//! From a finished walk to the fields that are wanted of it. The twin of `resolve` in `cuda/batch.cuh`.

use bytemuck::{NoUninit, bytes_of};

use super::walk::Walk;
use crate::field::{Field, PerField};

/// The bytes of each wanted field's array, in host memory.
#[derive(Default)]
pub struct Columns<'a> {
    arrays: PerField<&'a mut [u8]>,
    /// A bit for each field.
    wanted: u32,
}

impl<'a> Columns<'a> {
    /// Sends `field` to `array`.
    pub fn insert(&mut self, field: Field, array: &'a mut [u8]) {
        self.arrays[field as usize] = array;
        self.wanted |= 1 << field as u32;
    }

    /// Whether `field` has an array.
    #[inline]
    pub fn wants(&self, field: Field) -> bool {
        self.wanted >> field as u32 & 1 != 0
    }

    /// Each wanted field, with its array.
    pub fn each(&mut self) -> impl Iterator<Item = (Field, &mut &'a mut [u8])> {
        let wanted = self.wanted;
        Field::ALL
            .iter()
            .copied()
            .zip(&mut self.arrays)
            .filter(move |&(field, _)| wanted >> field as u32 & 1 != 0)
    }

    /// Takes the places of the first `count` rays from each array.
    ///
    /// # Panics
    /// If one is shorter.
    pub fn split_off(&mut self, count: usize) -> Columns<'a> {
        let mut front = Columns::default();
        for (field, array) in self.each() {
            front.insert(field, array.split_off_mut(..count * field.bytes()).expect("each ray has a place"));
        }
        front
    }

    #[inline(always)]
    fn store<T: NoUninit>(&mut self, field: Field, index: usize, value: impl FnOnce() -> T) {
        if self.wants(field) {
            self.arrays[field as usize][index * size_of::<T>()..][..size_of::<T>()]
                .copy_from_slice(bytes_of(&value()));
        }
    }

    #[inline(always)]
    pub(super) fn resolve(&mut self, index: usize, walk: &Walk) {
        if self.wants(Field::Occluded) {
            return self.store(Field::Occluded, index, || walk.has_hit());
        }
        let hit = walk.hit();
        self.store(Field::Hit, index, || hit);
        if self.wanted == 1 << Field::Hit as u32 {
            return;
        }
        self.store(Field::T, index, || hit.t);
        self.store(Field::U, index, || hit.u);
        self.store(Field::V, index, || hit.v);
        self.store(Field::Instance, index, || hit.instance);
        self.store(Field::Triangle, index, || hit.triangle);
        self.store(Field::Normal, index, || walk.normal());
        self.store(Field::Steps, index, || walk.steps());
    }
}
