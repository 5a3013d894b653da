//! What an OptiX program does at each start without raykiln: it reads the file, builds and compacts a GAS for each
//! mesh on one stream, builds the IAS, and creates its pipeline.

use bytemuck::Zeroable;
use raykiln_baker::scene::{Instance, Mesh, Scene};
use raykiln_kernels::batch::Batch;
use raykiln_kernels::cuda::{self, Buffer, Device, Stream};
use raykiln_kernels::field::PerField;
use raykiln_kernels::optix::scene::build::{Budget, Structures, build};
use raykiln_kernels::optix::trace::{self, PROGRAMS, Traversal};
use raykiln_kernels::optix::{self, Blueprint, Context, HitRecord, Pipeline, Root, TriangleRun};
use raykiln_kernels::source::DeviceSource;
use raykiln_loader::optix::Options;
use raykiln_loader::{Field, Hit, Kind, Phases};

use crate::child::Start;
use crate::scenes::import;

pub fn first_hit(start: &Start) -> anyhow::Result<()> {
    let mut phases = Phases::default();
    let scene = phases.time("import", || import(&start.file).map(without_empty_meshes))?;
    let cuda = phases.time("context", || cuda::Context::primary(Device::open(0)?))?;
    let optix = phases.time("optix context", || raykiln_kernels::optix::start(&cuda, Options::default()))?;
    let pipeline = phases.time("optix pipeline", || {
        optix.open_cache(&start.cache)?;
        Pipeline::new(&optix, &PROGRAMS, Root::Ias)
    })?;
    let stream = Stream::new(&cuda)?;
    let meshes = phases.time("optix upload", || Meshes::upload(&stream, &scene))?;
    let one_stream = Budget { streams: 1, ..Budget::for_gpu(&optix)? };
    let [_gases, ias] = phases.time("optix build", || meshes.build(&optix, &stream, &scene, one_stream))?;

    let hit = phases.time("first ray", || -> anyhow::Result<Hit> {
        let bound = trace::DeviceScene { root: ias.list[0].0, ray_types: 1, ..Zeroable::zeroed() };
        let traversal =
            Traversal::new(pipeline, &stream, bound, &vec![HitRecord::zeroed(); scene.meshes.len()])?;
        let (rays, hits) = (Buffer::from_slice(&stream, &[start.ray()])?, Buffer::<Hit>::new(&cuda, 1)?);
        let mut columns = PerField::default();
        columns[Field::Hit as usize] = hits.address();
        let batch = Batch::new(DeviceSource::of_rays(rays.address(), false, 0), 0..1, 0).writing(columns);
        // SAFETY: there is room for one hit, the hit is too far away to need its triangle, and the read waits for the work.
        unsafe { traversal.enqueue(&stream, Kind::Closest, batch, Default::default())? };
        Ok(hits.read_vec(&stream, 1)?[0])
    })?;
    start.finish(hit.t, &phases)
}

/// OptiX refuses a mesh with no triangles, such as one of lines.
fn without_empty_meshes(mut scene: Scene) -> Scene {
    let kept = Vec::from_iter(
        (0..scene.meshes.len() as u32).filter(|&mesh| !scene.meshes[mesh as usize].triangles.is_empty()),
    );
    scene.meshes.retain(|mesh| !mesh.triangles.is_empty());
    scene.instances.retain_mut(|instance| {
        kept.binary_search(&instance.mesh).map(|index| instance.mesh = index as u32).is_ok()
    });
    scene
}

/// A scene's meshes on the GPU.
pub struct Meshes {
    _memory: (Buffer<[f32; 3]>, Buffer<[u32; 3]>),
    runs: Vec<TriangleRun>,
}

impl Meshes {
    pub fn upload(stream: &Stream, scene: &Scene) -> anyhow::Result<Meshes> {
        let all = || scene.meshes.iter();
        let vertices =
            Buffer::from_slice(stream, &Vec::from_iter(all().map(|mesh| &*mesh.vertices)).concat())?;
        let indices =
            Buffer::from_slice(stream, &Vec::from_iter(all().map(|mesh| &*mesh.triangles)).concat())?;
        let (mut first_vertex, mut first_triangle) = (0, 0);
        let run = |mesh: &Mesh| {
            let run = TriangleRun {
                vertices: vertices.address_of(first_vertex),
                vertex_count: mesh.vertices.len() as u32,
                indices: indices.address_of(first_triangle),
                first: 0,
                count: mesh.triangles.len() as u32,
                any_hit: optix::AnyHit::Never,
            };
            first_vertex += mesh.vertices.len();
            first_triangle += mesh.triangles.len();
            run
        };
        let runs = all().map(run).collect();
        Ok(Meshes { _memory: (vertices, indices), runs })
    }

    /// The GASes, and the IAS.
    pub fn build(
        &self,
        context: &Context,
        stream: &Stream,
        scene: &Scene,
        budget: Budget,
    ) -> anyhow::Result<[Structures; 2]> {
        let blueprints = Vec::from_iter(self.runs.chunks(1).map(Blueprint::Triangles));
        // SAFETY: the runs lie within this memory.
        let gases = unsafe { build(context, &blueprints, budget)? };
        let leaf = |(id, instance): (u32, &Instance)| optix::Instance {
            transform: instance.rows().map(|row| row.map(|x| x as f32)),
            id,
            first_record: instance.mesh,
            mask: 0xff,
            gas: gases.list[instance.mesh as usize].0,
            ..Zeroable::zeroed()
        };
        let leaves = Buffer::from_slice(stream, &Vec::from_iter((0..).zip(&scene.instances).map(leaf)))?;
        let blueprint = Blueprint::Instances { address: leaves.address(), count: leaves.capacity() as u32 };
        // SAFETY: each leaf places a finished GAS.
        let ias = unsafe { build(context, &[blueprint], budget)? };
        Ok([gases, ias])
    }
}
