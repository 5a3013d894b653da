//! From C's pointers to Rust's references.
//!
//! # Safety
//! Each pointer given to these functions must be null, or valid as the header describes it for as long as the
//! result is used.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::{ptr, slice};

use raykiln_cache_format::path_from_bytes;
use raykiln_loader::Cache;

use crate::status::{Failure, RaykilnStatus, guard};

pub fn check<T>(pointer: *const T, name: &str) -> Result<(), Failure> {
    match () {
        _ if pointer.is_null() => Err(Failure::argument(format!("{name} is null"))),
        _ if !pointer.is_aligned() => Err(Failure::argument(format!("{name} is not aligned for its type"))),
        _ => Ok(()),
    }
}

pub unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Result<&'a T, Failure> {
    // SAFETY: as the caller promised.
    check(pointer, name).map(|()| unsafe { &*pointer })
}

/// An empty array may be null.
fn start_of<T>(pointer: *mut T, count: usize, name: &str) -> Result<*mut T, Failure> {
    match count {
        0 => Ok(ptr::dangling_mut()),
        _ if count > isize::MAX as usize / size_of::<T>() => {
            Err(Failure::argument(format!("{name} cannot have {count} elements")))
        }
        _ => check(pointer, name).map(|()| pointer),
    }
}

pub unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    // SAFETY: as the caller promised.
    Ok(unsafe { slice::from_raw_parts(start_of(pointer.cast_mut(), count, name)?, count) })
}

pub unsafe fn array_mut<'a, T>(pointer: *mut T, count: usize, name: &str) -> Result<&'a mut [T], Failure> {
    // SAFETY: as the caller promised.
    Ok(unsafe { slice::from_raw_parts_mut(start_of(pointer, count, name)?, count) })
}

pub unsafe fn optional<T: Copy>(pointer: *const T, name: &str) -> Result<Option<T>, Failure> {
    // SAFETY: as the caller promised.
    Ok(unsafe { array(pointer, (!pointer.is_null()).into(), name) }?.first().copied())
}

pub unsafe fn optional_mut<'a, T>(pointer: *mut T, name: &str) -> Result<Option<&'a mut T>, Failure> {
    // SAFETY: as the caller promised.
    Ok(unsafe { array_mut(pointer, (!pointer.is_null()).into(), name) }?.first_mut())
}

pub fn add(counter: Option<&mut u64>, count: u64) {
    counter.into_iter().for_each(|total| *total = total.wrapping_add(count));
}

unsafe fn string<'a, T>(
    pointer: *const c_char,
    name: &str,
    decode: fn(&'a [u8]) -> Option<T>,
) -> Result<T, Failure> {
    check(pointer, name)?;
    // SAFETY: as the caller promised.
    let bytes = unsafe { CStr::from_ptr(pointer) }.to_bytes();
    decode(bytes).ok_or_else(|| Failure::argument(format!("{name} is not UTF-8")))
}

pub unsafe fn path<'a>(pointer: *const c_char, name: &str) -> Result<&'a Path, Failure> {
    // SAFETY: as the caller promised.
    unsafe { string(pointer, name, path_from_bytes) }
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    // SAFETY: as the caller promised.
    unsafe { string(pointer, name, |bytes| str::from_utf8(bytes).ok()) }
}

/// Null is the default cache.
pub unsafe fn cache(folder: *const c_char) -> Result<Cache, Failure> {
    // SAFETY: as the caller promised.
    Ok(if folder.is_null() { Cache::open_default()? } else { Cache::open(unsafe { path(folder, "cache") }?) })
}

/// A struct that may gain members at its end.
///
/// # Safety
/// It must be `repr(C)`, begin with its size as a `usize`, and be valid as all zeros.
pub unsafe trait Growing: Sized {
    /// Its size in the first release.
    const FIRST_SIZE: usize;
}

unsafe fn size_in<T: Growing>(pointer: *const T, name: &str) -> Result<usize, Failure> {
    // SAFETY: every version begins with its size.
    match *unsafe { borrow(pointer.cast::<usize>(), name) }? {
        size if size >= T::FIRST_SIZE => Ok(size),
        size => Err(Failure::argument(format!("{name}->size is {size}; set it to sizeof the struct"))),
    }
}

/// What an older caller lacks is zero. What a newer one has must be.
pub unsafe fn read<T: Growing>(pointer: *const T, name: &str) -> Result<T, Failure> {
    // SAFETY: the caller's struct has the size that it says, and zeros are a `T`.
    unsafe {
        let (size, start) = (size_in(pointer, name)?, pointer.cast::<u8>());
        let known = size.min(size_of::<T>());
        if array(start.add(known), size - known, name)?.iter().any(|&byte| byte != 0) {
            return Err(Failure::argument(format!(
                "{name} sets members that this raykiln is too old to know"
            )));
        }
        let mut value: T = std::mem::zeroed();
        start.copy_to_nonoverlapping((&raw mut value).cast(), known);
        Ok(value)
    }
}

/// Fills as much as both sides know of, which `value` is told.
pub unsafe fn write<T: Growing>(
    pointer: *mut T,
    name: &str,
    value: impl FnOnce(usize) -> T,
) -> Result<(), Failure> {
    // SAFETY: the caller's struct has the size that it says.
    unsafe {
        let known = size_in(pointer, name)?.min(size_of::<T>());
        let value = value(known);
        pointer.cast::<u8>().copy_from_nonoverlapping((&raw const value).cast(), known);
    }
    Ok(())
}

/// The whole of a call that gives the caller a new handle, or null if `make` fails.
pub unsafe fn create<T>(
    handle: *mut *mut T,
    name: &str,
    make: impl FnOnce() -> Result<T, Failure>,
) -> RaykilnStatus {
    // SAFETY: as the caller promised.
    guard(|| unsafe {
        check(handle, name)?;
        handle.write(ptr::null_mut());
        handle.write(Box::into_raw(Box::new(make()?)));
        Ok(())
    })
}

pub unsafe fn free<T>(handle: *mut T) {
    guard(|| {
        // SAFETY: `create` made it, and the caller gives it up.
        drop((!handle.is_null()).then(|| unsafe { Box::from_raw(handle) }));
        Ok(())
    });
}
