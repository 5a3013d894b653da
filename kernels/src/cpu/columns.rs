//! Where fields go, in host memory.

use bytemuck::{NoUninit, bytes_of};

use crate::field::{Field, FieldSet, PerField};

/// The bytes of each wanted field's array.
#[derive(Default)]
pub struct Columns<'a> {
    arrays: PerField<&'a mut [u8]>,
    wanted: FieldSet,
}

impl<'a> Columns<'a> {
    /// Sends `field` to `array`.
    pub fn insert(&mut self, field: Field, array: &'a mut [u8]) {
        self.arrays[field as usize] = array;
        self.wanted = self.wanted.with(field);
    }

    /// The fields that have an array.
    #[inline]
    pub fn wanted(&self) -> FieldSet {
        self.wanted
    }

    /// Each wanted field, with its array.
    pub fn each(&mut self) -> impl Iterator<Item = (Field, &mut &'a mut [u8])> {
        let wanted = self.wanted;
        Field::ALL.iter().copied().zip(&mut self.arrays).filter(move |&(field, _)| wanted.has(field))
    }

    /// Takes the first `count` elements from each array.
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
    pub(super) fn store<T: NoUninit>(&mut self, field: Field, place: usize, value: T) {
        if self.wanted.has(field) {
            self.arrays[field as usize][place * size_of::<T>()..][..size_of::<T>()]
                .copy_from_slice(bytes_of(&value));
        }
    }
}
