use raykiln_loader::Ray;

use super::{assert_refused, npy, open, read};

fn encode(dtype: &str, value: usize) -> Vec<u8> {
    let mut bytes = match &dtype[1..] {
        "f4" => (value as f32).to_le_bytes().to_vec(),
        "f8" => (value as f64).to_le_bytes().to_vec(),
        "i4" => (value as i32).to_le_bytes().to_vec(),
        _ => (value as i64).to_le_bytes().to_vec(),
    };
    if dtype.starts_with('>') {
        bytes.reverse();
    }
    bytes
}

/// An array that holds `10 * row + column`.
fn counting_array(dtype: &str, fortran: bool, rows: usize, columns: usize) -> Vec<u8> {
    let value = |at| if fortran { 10 * (at % rows) + at / rows } else { 10 * (at / columns) + at % columns };
    let data: Vec<u8> = (0..rows * columns).flat_map(|at| encode(dtype, value(at))).collect();
    npy(&format!("'{dtype}'"), fortran, &format!("({rows}, {columns})"), &data)
}

fn counting_ray(row: usize, columns: usize) -> Ray {
    let [ox, oy, oz, dx, dy, dz, tmin, tmax] = std::array::from_fn(|column| (10 * row + column) as f32);
    let ray = Ray::new([ox, oy, oz], [dx, dy, dz]);
    if columns == 8 { ray.within(tmin, tmax) } else { ray }
}

#[test]
fn every_type_and_order_streams_the_same_rays() {
    const ROWS: usize = 9001;
    for dtype in ["<f4", ">f4", "<f8", ">f8", "<i4", ">i8"] {
        for (fortran, columns) in [(false, 6), (false, 8), (true, 6), (true, 8)] {
            let file = counting_array(dtype, fortran, ROWS, columns);
            let (mut reader, _folder) = open("rays.npy", file, [0.0; 3]).unwrap();
            assert_eq!(reader.len_hint(), Some(ROWS as u64));
            let batches = [0; 3].map(|_| reader.read(5000).unwrap());
            assert_eq!(batches.each_ref().map(Vec::len), [5000, 4001, 0]);
            let expected: Vec<_> = (0..ROWS).map(|row| counting_ray(row, columns)).collect();
            assert!(
                batches.concat() == Vec::from_iter(expected.iter().map(|&ray| ray.into())),
                "{dtype}, Fortran {fortran}, {columns} columns"
            );
        }
    }
}

#[test]
fn the_origin_is_subtracted_before_rounding() {
    let data = [0.0, 0.0, 6378137.301, 0.0, 0.0, -1.0].map(f64::to_le_bytes).concat();
    let file = npy("'<f8'", false, "(1, 6)", &data);
    let (mut reader, _folder) = open("rays.npy", file, [0.0, 0.0, 6378137.3]).unwrap();
    let height = reader.read(1).unwrap()[0].origin[2];
    assert!((height - 0.001).abs() < 1e-8, "{height}");
}

#[test]
fn a_lone_ray_and_no_rays_need_no_second_axis() {
    let data: Vec<u8> = (0..6).flat_map(|value| encode("<f4", value)).collect();
    assert_eq!(read("rays.npy", npy("'<f4'", false, "(6,)", &data)), Ok(vec![counting_ray(0, 6)]));
    for shape in ["(0,)", "(0, 6)", "(0, 8)"] {
        assert_eq!(read("rays.npy", npy("'<f8'", false, shape, &[])), Ok(vec![]));
    }
}

#[test]
fn other_arrays_are_refused_by_cause() {
    let refused = |file: Vec<u8>, cause| assert_refused("rays.npy", file, cause);
    refused(counting_array("<f4", false, 6, 100), "the array's shape is [6, 100], but each row must be ox,");
    refused(counting_array("<f4", false, 2, 7), "the array's shape is [2, 7]");
    refused(npy("'<f4'", false, "(1, 2, 6)", &[0; 48]), "the array's shape is [1, 2, 6]");
    refused(npy("'<f2'", false, "(1, 6)", &[0; 12]), "the array's dtype is '<f2'");
    refused(npy("'|O'", false, "(1, 6)", &[]), "the array's dtype is '|O'");
    refused(npy(&"{".repeat(99), false, "(1,)", &[]), "the array has named fields, or its header is broken");
    refused(npy("[('ox', '<f4')]", false, "(1,)", &[0; 4]), "the array's dtype is [('ox', '<f4')");
    refused(npy("'<f4'", false, "(4000000000, 6)", &[0; 24]), "holds 24 bytes of data where its header");
    refused(npy("'<f4'", false, "(1, 6)", &[0; 48]), "holds 48 bytes of data where its header promises 24");
}

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    let file = counting_array("<f8", true, 2, 6);
    for length in 0..file.len() {
        assert!(read("rays.npy", &file[..length]).is_err(), "{length} bytes");
    }
}
