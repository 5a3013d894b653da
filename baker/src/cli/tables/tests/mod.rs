//! Ray and hit files, through their readers and writers.

mod csv_rays;
mod hits;
mod npy_rays;

use std::fs;

use raykiln_loader::{Ray, Ray64};
use tempfile::TempDir;

use crate::cli::tables::RayReader;

/// A version 1 file, spelled out so that the test does not rest on the library that reads it.
pub fn npy(dtype: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let fortran = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {dtype}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// Opens a file of this name and content. The folder must outlive the reader.
fn open(name: &str, content: impl AsRef<[u8]>, origin: [f64; 3]) -> Result<(RayReader, TempDir), String> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    Ok((RayReader::open(&path).map_err(|error| error.to_string())?.relative_to(origin), folder))
}

/// All the rays of a file, or the message that refuses it.
fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Vec<Ray>, String> {
    let (mut reader, _folder) = open(name, content, [0.0; 3])?;
    Ok(reader.read(usize::MAX).map_err(|error| error.to_string())?.iter().map(Ray64::rounded).collect())
}

#[track_caller]
fn assert_refused(name: &str, content: impl AsRef<[u8]>, cause: &str) {
    let message = read(name, content).expect_err(cause);
    assert!(message.contains(&format!("{name}: {cause}")), "{message}");
}

#[test]
fn the_extension_picks_the_format_in_any_case() {
    assert_eq!(read("RAYS.CSV", "1,2,3,4,5,6"), Ok(vec![Ray::new([1.0, 2.0, 3.0], [4.0, 5.0, 6.0])]));
    assert_refused("rays.NPY", "1,2,3,4,5,6", "not a .npy file");
    assert_refused("rays.xlsx", "", "the name must end in .npy, .csv or .ply");
}

#[test]
fn a_reader_can_move_to_another_thread() {
    let (mut reader, _folder) = open("rays.csv", "1,2,3,4,5,6", [0.0; 3]).unwrap();
    let rays = std::thread::spawn(move || reader.read(9)).join().unwrap();
    assert_eq!(rays.unwrap().len(), 1);
}
