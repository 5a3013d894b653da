//! The scenes that are measured: the user's files, and generated ones.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Context;
use glam::DVec3;
use raykiln_baker::import::{ImportOptions, SceneFile};
use raykiln_baker::scene::Scene;
use raykiln_baker::{Baked, Baker};
use raykiln_fixtures::glb::{Glb, Node};
use raykiln_fixtures::{Random, Shape, Transform, height_grid, sphere};
use raykiln_loader::{Backend, Bundle, Cache, Ray, Tracer};
use raykiln_tests::scenes::between;
use tempfile::TempDir;

pub struct Scenes {
    pub given: Vec<Case>,
    pub five_million: Case,
    pub fifty_million: Case,
    pub million_instances: Case,
    pub small_meshes: Case,
    /// As many triangles as the small meshes have together.
    pub one_mesh: Case,
    with_generated: bool,
    _folder: TempDir,
}

impl Scenes {
    pub fn new(files: &[PathBuf], with_generated: bool) -> anyhow::Result<Scenes> {
        let folder = tempfile::tempdir()?;
        let cache = Cache::open(folder.path().join("cache"));
        let case = |file: PathBuf, generate| Case {
            name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            file,
            generate,
            is_written: OnceCell::new(),
            cache: cache.clone(),
        };
        let generated =
            |name: &str, generate| case(folder.path().join(format!("{name}.glb")), Some(generate));
        Ok(Scenes {
            given: files.iter().map(|file| case(file.clone(), None)).collect(),
            five_million: generated("ground, 5 M", (|| ground(5_000_000)) as fn() -> _),
            fifty_million: generated("ground, 50 M", || ground(50_000_000)),
            million_instances: generated("1 M instances", boulders),
            small_meshes: generated("5,000 meshes", patches),
            one_mesh: generated("ground, 1 M", || ground(1_000_000)),
            with_generated,
            _folder: folder,
        })
    }

    /// The user's, and then the large generated ones.
    pub fn all(&self) -> impl Iterator<Item = &Case> {
        let generated = [&self.five_million, &self.fifty_million, &self.million_instances];
        self.given.iter().chain(generated.into_iter().filter(|_| self.with_generated))
    }
}

/// One glTF file.
pub struct Case {
    pub name: String,
    pub cache: Cache,
    file: PathBuf,
    generate: Option<fn() -> Vec<u8>>,
    is_written: OnceCell<()>,
}

impl Case {
    /// A generated file is written when it is first needed.
    pub fn file(&self) -> anyhow::Result<&Path> {
        if let (Some(generate), Ok(())) = (self.generate, self.is_written.set(())) {
            std::fs::write(&self.file, generate())?;
        }
        Ok(&self.file)
    }

    pub fn baker(&self, backend: Backend) -> Baker {
        Baker::new(self.cache.clone()).backend(backend)
    }

    pub fn bake(&self, backend: Backend) -> anyhow::Result<Baked> {
        Ok(self.baker(backend).bake_gltf(self.file()?, &opaque())?)
    }

    pub fn tracer(&self, bundle: &Bundle, backend: Backend) -> anyhow::Result<Tracer> {
        Ok(Tracer::builder().backend(backend).cache(self.cache.clone()).build(bundle)?)
    }
}

/// The peers take every surface as solid.
pub fn opaque() -> ImportOptions {
    let mut options = ImportOptions::default();
    options.opaque = true;
    options
}

pub fn import(file: &Path) -> anyhow::Result<Scene> {
    Ok(SceneFile::read(file, &opaque())?.import()?)
}

/// The first of some rays across the bounds that hits, with its `t`.
pub fn ray_that_hits(bundle: &Bundle) -> anyhow::Result<(Ray, f32)> {
    let [low, high] = bundle.bounds().context("the scene is empty")?.map(DVec3::from);
    let tracer = Tracer::builder().backend(Backend::Cpu).build(bundle)?;
    let across = |n| between(high + (high - low) * 0.1, low.with_x(low.lerp(high, f64::from(n) / 101.0).x));
    let mut hits = (1..100).map(across).map(|ray| (ray, tracer.closest_hit(&ray).t));
    hits.find(|(_, t)| t.is_finite()).context("no ray across the scene hits it")
}

fn ground(triangles: u32) -> Vec<u8> {
    let mut glb = Glb::default();
    let mesh = glb.mesh("", &[(&height_grid((triangles / 2).isqrt() + 1, 1), None)]);
    glb.finish(&[Node::new("").mesh(mesh)])
}

/// Patches of 200 triangles. No two have the same shape or place, so none share a GAS.
fn patches() -> Vec<u8> {
    let mut glb = Glb::default();
    let patch = |n: u32| {
        let mesh = glb.mesh("", &[(&height_grid(10, n.into()), None)]);
        Node::new("").mesh(mesh).at(Transform::at(f64::from(n % 100) * 10.0, 0.0, f64::from(n / 100) * 10.0))
    };
    let nodes: Vec<Node> = (0..5000).map(patch).collect();
    glb.finish(&nodes)
}

/// Ten lumpy shapes of 512 triangles, turned, stretched and heaped so that neighbours overlap.
fn boulders() -> Vec<u8> {
    let (mut glb, mut random) = (Glb::default(), Random::new(1));
    let kind = |_| {
        let mut lumpy = |vertex: [f32; 3]| {
            let radius = random.between(0.9, 1.1) as f32;
            vertex.map(|x| x * radius)
        };
        let shape = Shape { vertices: sphere(3).vertices.into_iter().map(&mut lumpy).collect(), ..sphere(3) };
        let place = |_| {
            let mut next = |low, high| random.between(low, high);
            Transform::at(next(0.0, 1000.0), next(0.0, 20.0), next(0.0, 1000.0))
                .stretched(next(0.5, 1.5), next(0.5, 1.5), next(0.5, 1.5))
                .pitch(next(0.0, 3.0))
                .yaw(next(0.0, 6.0))
        };
        let mesh = glb.mesh("", &[(&shape, None)]);
        glb.instanced("", mesh, &Vec::from_iter((0..100_000).map(place)))
    };
    let nodes: Vec<Node> = (0..10).map(kind).collect();
    glb.finish(&nodes)
}
