//! Whole arrays of any shape, from `.npy` files: a program's buffers.

use std::fs::File;
use std::path::Path;

use npyz::DType;
use raykiln_loader::program::{Element, Number};

use super::error::{Fault, TableError};
pub use super::read::AnyNumber;
use super::read::NpyFile;

/// Appends `number` as one of `element`'s. `None` if that cannot hold it.
pub fn append(number: AnyNumber, element: &Element, bytes: &mut Vec<u8>) -> Option<()> {
    let (real, size) = (number.real(), element.number_bytes);
    let range = match element.number {
        Number::Float => {
            let float = if size == 4 { u64::from((real as f32).to_bits()) } else { real.to_bits() };
            bytes.extend(&float.to_le_bytes()[..size]);
            return Some(());
        }
        Number::Signed => -1 << (8 * size - 1)..1 << (8 * size - 1),
        Number::Unsigned => 0..1 << (8 * size),
        Number::Bool => 0..2,
        _ => return None,
    };
    let whole = match number {
        AnyNumber::Whole(whole) => whole,
        AnyNumber::Real(real) => (real.fract() == 0.0).then_some(real as i128)?,
    };
    range.contains(&whole).then(|| bytes.extend(&whole.to_le_bytes()[..size]))
}

/// An array's shape, and its numbers in C order as `element` has them. A complex number counts as two.
pub fn read(path: &Path, element: &Element) -> Result<(Vec<u64>, Vec<u8>), TableError> {
    let (shape, bytes) = read_as(path, element).map_err(|fault| fault.in_file(path))?;
    match shape[..] {
        // A flat array may hold one vector after another.
        [_, .., last] if element.lanes > 1 && last != element.lanes as u64 => {
            Err(Fault::Lanes { shape, element: *element }.in_file(path))
        }
        _ => Ok((shape, bytes)),
    }
}

fn read_as(path: &Path, element: &Element) -> Result<(Vec<u64>, Vec<u8>), Fault> {
    let file = File::open(path)?;
    let is_pipe = !file.metadata()?.is_file();
    let mut file = if is_pipe { NpyFile::of_stream(file)? } else { NpyFile::of_file(file)? };
    let (unfit, size) = (Fault::Unfit { dtype: file.dtype.descr(), element: *element }, file.size);
    if size == 0 {
        return Err(unfit);
    }
    let (mut bytes, mut shape) = (file.read(0, u64::MAX)?, file.shape.clone());
    if file.is_fortran {
        bytes = in_c_order(&bytes, &shape, size);
    }
    let is_alike = matches!(&file.dtype, DType::Plain(plain) if plain.to_string() == element.numpy_code());
    if is_alike || element.number == Number::Opaque && size == element.bytes() {
        return Ok((shape, bytes));
    }
    let is_complex = file.number().is_some_and(|(_, number_size)| number_size < size);
    shape.extend(is_complex.then_some(2));
    let mut converted = Vec::new();
    file.decode(&bytes, |number| append(number, element, &mut converted)).ok_or(unfit)?;
    Ok((shape, converted))
}

fn in_c_order(fortran: &[u8], shape: &[u64], size: usize) -> Vec<u8> {
    let source = |mut index: u64| {
        let place = shape.iter().rev().fold(0, |place, length| {
            let along = index % length;
            index /= length;
            place * length + along
        });
        &fortran[place as usize * size..][..size]
    };
    (0..(fortran.len() / size) as u64).flat_map(source).copied().collect()
}

#[cfg(test)]
mod tests {
    use bytemuck::cast_slice;

    use super::*;
    use crate::cli::tables::tests::npy;

    fn converted(
        dtype: &str,
        is_fortran: bool,
        shape: &str,
        data: &[u8],
    ) -> Result<(Vec<u64>, Vec<u8>), String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, npy(&format!("'{dtype}'"), is_fortran, shape, data)).unwrap();
        // Only a program has elements.
        let bundle = raykiln_loader::Bundle::open("../tests/golden/0.1/sampler.rkb").unwrap();
        let mut int16 = bundle.programs().unwrap()[0].parameters[0].element;
        (int16.number, int16.number_bytes, int16.lanes) = (Number::Signed, 2, 1);
        read(file.path(), &int16).map_err(|error| error.to_string())
    }

    #[test]
    fn an_array_of_any_type_and_order_is_converted_where_its_values_fit() {
        let wanted = Ok((vec![2, 2], cast_slice(&[1i16, -2, 3, 4]).to_vec()));
        assert_eq!(converted("<i2", false, "(2, 2)", cast_slice(&[1i16, -2, 3, 4])), wanted);
        assert_eq!(converted("|i1", true, "(2, 2)", cast_slice(&[1i8, 3, -2, 4])), wanted);
        assert_eq!(converted(">i8", false, "(2, 2)", &[1, -2, 3, 4].map(i64::to_be_bytes).concat()), wanted);
        assert_eq!(converted("<c8", false, "(2,)", cast_slice(&[1f32, -2.0, 3.0, 4.0])), wanted);

        for (dtype, data) in [("<f4", &0.5f32.to_le_bytes()[..]), ("<u2", &[0, 128]), ("<f2", &[0, 0])] {
            assert!(converted(dtype, false, "(1,)", data).unwrap_err().contains("do not fit"), "{dtype}");
        }
        assert!(converted("<i2", false, "(3,)", &[0; 4]).unwrap_err().contains("holds 4 bytes"));
    }
}
