//! What an OBJ file's materials add.

use std::fs;
use std::path::PathBuf;

use image::ImageFormat;
use raykiln_baker::Baker;
use raykiln_baker::import::ErrorKind::{Forbidden, Invalid, Unreadable};
use raykiln_baker::import::{ImportOptions, SceneFile};
use raykiln_loader::{Backend, Field, Kind, Query, Ray, Tracer};
use tempfile::TempDir;

use crate::obj::HOUSE;
use crate::support::*;

const CARD: &str = "mtllib my card.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl leaf\nf 1/1 2/2 3/3 4/4\n";
const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, bytes) in [("in/scene.obj", CARD.as_bytes())].iter().chain(files) {
            fs::create_dir_all(folder.0.path().join(name).parent().unwrap()).unwrap();
            fs::write(folder.0.path().join(name), bytes).unwrap();
        }
        folder
    }

    fn scene(&self) -> PathBuf {
        self.0.path().join("in/scene.obj")
    }

    fn import(&self, options: &ImportOptions) -> Imported {
        SceneFile::read(&self.scene(), options)?.import()
    }

    fn tracer(&self, options: &ImportOptions) -> Tracer {
        let bundle =
            Baker::in_memory().backend(Backend::Cpu).bake_gltf(self.scene(), options).unwrap().bundle;
        Tracer::builder().backend(Backend::Cpu).build(&bundle).unwrap()
    }

    /// At the top left, the top right, the bottom left and the bottom right.
    fn is_solid(&self, options: &ImportOptions) -> Vec<bool> {
        self.tracer(options).occluded(&quarters()).unwrap()
    }
}

fn quarters() -> [Ray; 4] {
    [[0.25, 0.75], [0.75, 0.75], [0.25, 0.25], [0.75, 0.25]]
        .map(|[x, y]| Ray::new([x, y, 1.0], [0.0, 0.0, -1.0]))
}

/// Of two rows.
fn square(texels: [[u8; 4]; 4], format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_raw(2, 2, texels.as_flattened().into())
        .unwrap()
        .write_to(&mut bytes, format)
        .unwrap();
    bytes.into_inner()
}

fn attributes() -> ImportOptions {
    options(|it| it.attributes = true)
}

#[test]
fn map_d_is_a_mask_by_its_alpha_or_else_its_brightness() {
    let (grey, clear) = ([WHITE, BLACK, BLACK, BLACK], [BLACK, [255, 255, 255, 0], [0; 4], [0; 4]]);
    let masks = [
        ("C:\\Users\\a b\\mask.png", "mask.png", square(grey, ImageFormat::Png)),
        ("-imfchan m -s 1 1 1 maps\\my mask.png", "maps/my mask.png", square(clear, ImageFormat::Png)),
        ("mask.TGA", "mask.TGA", square(grey, ImageFormat::Tga)),
    ];
    for (named, name, image) in masks {
        let library = format!(
            "newmtl bark\r\nmap_d absent.png\r\nnewmtl leaf\r\n\tmap_Kd green.png\r\n\tmap_d {named}\r\n"
        );
        let green = square([[0, 255, 0, 0]; 4], ImageFormat::Png);
        let folder = Folder::with(&[
            ("in/my card.mtl", library.as_bytes()),
            (&format!("in/{name}"), &image),
            ("in/green.png", &green),
        ]);
        for options in [ImportOptions::default(), attributes()] {
            assert_eq!(folder.is_solid(&options), [true, false, false, false], "{named}");
        }
        assert_eq!(folder.is_solid(&options(|it| it.opaque = true)), [true; 4]);
        assert_eq!(SceneFile::read(&folder.scene(), &Default::default()).unwrap().files().len(), 3);
    }
}

#[test]
fn a_colour_that_is_its_own_mask_cuts_only_by_alpha() {
    let image = square([BLACK, WHITE, BLACK, WHITE], ImageFormat::Png);
    let folder =
        Folder::with(&[("in/my card.mtl", b"newmtl leaf\nmap_Kd a.png\nmap_d a.png"), ("in/a.png", &image)]);
    assert_eq!(folder.is_solid(&Default::default()), [true; 4]);
}

#[test]
fn colours_come_from_the_map_or_else_from_kd() {
    let image = square([[255, 0, 0, 255], WHITE, BLACK, [0, 0, 255, 255]], ImageFormat::Bmp);
    let colors = |library: &str| {
        let (mut colors, rays) = ([[0f32; 4]; 4], quarters());
        let tracer = Folder::with(&[("in/my card.mtl", library.as_bytes()), ("in/a.bmp", &image)])
            .tracer(&attributes());
        tracer.trace(Query::new(Kind::Closest, &rays).field(Field::Color, &mut colors[..])).unwrap();
        colors.map(|color| color.map(|channel| (channel * 100.0).round() as u8))
    };
    assert_eq!(colors("newmtl leaf\nKd 0.5 0.25 1"), [[50, 25, 100, 100]; 4]);
    let [red, white, black, blue] = [[100, 0, 0, 100], [100; 4], [0, 0, 0, 100], [0, 0, 100, 100]];
    assert_eq!(colors("newmtl leaf\nKd 0 0 0\nmap_Kd a.bmp"), [red, white, black, blue]);
    assert_eq!(colors("newmtl leaf\nmap_Kd -o 0.5 0 a.bmp"), [white, red, blue, black]);
}

#[test]
fn a_vertex_is_split_where_its_corners_differ() {
    let folder = Folder::with(&[("in/scene.obj", HOUSE.as_bytes()), ("in/house.mtl", b"")]);
    let walls = folder.import(&attributes()).unwrap().meshes.remove(0);
    assert_eq!(walls.triangles, [[0, 1, 2], [0, 2, 3], [4, 5, 6]]);
    let shading = walls.shading;
    assert_eq!([shading.normals[1], shading.normals[4]], [[0.0, 0.0, 1.0], [0.0; 3]]);
    assert_eq!([shading.texcoords[3], shading.texcoords[6]], [[0.0; 2], [1.0; 2]]);
    assert!(shading.colors[4] == [1.0, 0.0, 0.0, 1.0] && (shading.colors[2][0] - 0.214).abs() < 1e-3);
}

#[test]
fn glass_lets_light_through_and_nothing_vanishes() {
    for (statements, passed) in
        [("d 0.25", 0.75), ("Tr 0.25", 0.25), ("Tr 1\nd 0.5", 0.5), ("d 0", 0.0), ("Tr 1", 0.0)]
    {
        let folder = Folder::with(&[("in/my card.mtl", format!("newmtl leaf\n{statements}").as_bytes())]);
        assert_eq!(folder.tracer(&Default::default()).transmittance(&quarters()).unwrap(), [passed; 4]);
    }
}

#[test]
fn a_missing_library_matters_only_for_attributes() {
    assert_warns(&Folder::with(&[]).import(&Default::default()).unwrap(), &[]);
    assert_refused(Folder::with(&[]).import(&attributes()), Unreadable, &["my card.mtl", "--attributes"]);
}

#[test]
fn a_mask_that_cannot_be_had_is_refused() {
    let import = |mask: &str| {
        let library = format!("newmtl leaf\nmap_d {mask}");
        Folder::with(&[("in/my card.mtl", library.as_bytes()), ("in/bad.png", b"junk"), ("out.png", b"")])
            .import(&Default::default())
    };
    assert_refused(import("absent.png"), Unreadable, &["absent.png", "--opaque"]);
    assert_refused(import("bad.png"), Invalid, &["bad.png", "--opaque"]);
    assert_refused(import("../out.png"), Forbidden, &["out.png", "--root"]);
    let outside =
        Folder::with(&[("in/scene.obj", CARD.replace("my card", "../card").as_bytes()), ("card.mtl", b"")]);
    assert_refused(outside.import(&Default::default()), Forbidden, &["card.mtl", "--root"]);
}

#[test]
fn a_name_in_shift_jis_may_end_in_a_backslash() {
    let scene = [&CARD.as_bytes()[..CARD.find("leaf").unwrap()], b"\x95\x5c\nf 1 2 3\n"].concat();
    let folder = Folder::with(&[("in/scene.obj", &scene), ("in/my card.mtl", b"newmtl \x95\x5c\nd 0.25\n")]);
    assert_eq!(folder.tracer(&ImportOptions::default()).transmittance(&quarters()[3..]).unwrap(), [0.75]);
}
