use std::fs;

use bytemuck::cast_slice;
use npyz::NpyHeader;
use raykiln_loader::{Field, Hit};
use tempfile::TempDir;

use crate::cli::tables::{HitFile, HitWriter};

const HIT: Hit = Hit { t: 2.5, u: 0.1, v: 0.25, instance: 3, triangle: 4 };
const HEADER: &str = "t,u,v,instance,triangle";

fn written(name: &str, columns: &[Field], fill: impl FnOnce(&mut HitWriter)) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    let mut writer = HitFile::create(&path).unwrap().begin(columns).unwrap();
    fill(&mut writer);
    writer.finish().unwrap();
    fs::read(path).unwrap()
}

fn csv(columns: &[Field], fill: impl FnOnce(&mut HitWriter)) -> String {
    String::from_utf8(written("hits.csv", columns, fill)).unwrap()
}

/// The array's dtype, shape and data.
fn npy(columns: &[Field], fill: impl FnOnce(&mut HitWriter)) -> (String, Vec<u64>, Vec<u8>) {
    let mut file = &written("hits.NPY", columns, fill)[..];
    let header = NpyHeader::from_reader(&mut file).unwrap();
    (header.dtype().descr(), header.shape().to_vec(), file.to_vec())
}

#[test]
fn csv_has_a_row_for_each_ray_and_minus_one_for_absent_ids() {
    let text = csv(&[Field::Hit], |writer| {
        writer.write(&[cast_slice(&[HIT, Hit::MISS])]).unwrap();
        writer.write(&[cast_slice(&[HIT])]).unwrap();
    });
    let rows = "2.5,0.1,0.25,3,4\ninf,0.0,0.0,-1,-1\n2.5,0.1,0.25,3,4\n";
    assert_eq!(text, format!("{HEADER}\n{rows}"));
}

#[test]
fn csv_floats_read_back_exactly() {
    let hits: Vec<_> =
        (0..0x7f80_0000).step_by(99_991).map(|bits| Hit { t: f32::from_bits(bits), ..HIT }).collect();
    let text = csv(&[Field::Hit], |writer| writer.write(&[cast_slice(&hits)]).unwrap());
    let read_back = text.lines().skip(1).map(|row| row.split(',').next().unwrap().parse::<f32>().unwrap());
    assert!(read_back.eq(hits.iter().map(|hit| hit.t)));
}

#[test]
fn each_field_has_its_columns_in_its_own_type() {
    let fields = [Field::Ray, Field::Material, Field::Position64, Field::Normal];
    let arrays: [&[u8]; 4] = [
        cast_slice(&[1u64 << 40]),
        cast_slice(&[u32::MAX]),
        cast_slice(&[10_000_000.001f64, 0.0, -2.0]),
        cast_slice(&[0.0f32, -1.0, 0.1]),
    ];
    let fill = |writer: &mut HitWriter| writer.write(&arrays).unwrap();
    assert_eq!(
        csv(&fields, fill),
        "ray,material,x,y,z,nx,ny,nz\n1099511627776,-1,10000000.001,0.0,-2.0,0.0,-1.0,0.1\n"
    );

    let (dtype, shape, data) = npy(&fields, fill);
    assert!(dtype.starts_with("[('ray', '<i8'), ('material', '<i4'), ('x', '<f8'), "), "{dtype}");
    assert!(dtype.ends_with("('z', '<f8'), ('nx', '<f4'), ('ny', '<f4'), ('nz', '<f4'), ]"), "{dtype}");
    assert_eq!((shape, data), (vec![1], arrays.concat()));
}

#[test]
fn occlusion_is_one_column() {
    let fill = |writer: &mut HitWriter| writer.write(&[&[1, 0, 1]]).unwrap();
    assert_eq!(csv(&[Field::Occluded], fill), "occluded\n1\n0\n1\n");
    assert_eq!(npy(&[Field::Occluded], fill), ("[('occluded', '|u1'), ]".into(), vec![3], vec![1, 0, 1]));
}

#[test]
fn no_rays_give_an_empty_table() {
    assert_eq!(csv(&[Field::Hit], |_| {}), format!("{HEADER}\n"));
    let (_, shape, data) = npy(&[Field::Hit], |_| {});
    assert_eq!((shape, data), (vec![0], vec![]));
}

#[test]
fn an_earlier_file_stays_until_the_new_one_is_finished() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("hits.csv");
    fs::write(&path, "earlier").unwrap();
    let usual_permissions = fs::metadata(&path).unwrap().permissions();

    let mut abandoned = HitFile::create(&path).unwrap().begin(&[Field::Occluded]).unwrap();
    abandoned.write(&[&vec![1; 1 << 20]]).unwrap();
    drop(abandoned);
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    HitFile::create(&path).unwrap().begin(&[Field::Occluded]).unwrap().finish().unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "occluded\n");
    assert_eq!(fs::metadata(&path).unwrap().permissions(), usual_permissions);
}

#[test]
fn an_unusable_path_is_refused_before_any_tracing() {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("folder.csv")).unwrap();
    for (name, cause) in
        [("hits.txt", "must end in .npy"), ("folder.csv", "is a folder"), ("no/hits.csv", "os error")]
    {
        let message = HitFile::create(&folder.path().join(name)).err().unwrap().to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
}
