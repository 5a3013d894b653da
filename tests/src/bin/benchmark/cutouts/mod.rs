//! Scenes with holes, beside OptiX's any-hit programs and Embree's filter callbacks. Both peers test a point as we do.

mod forest;

use bytemuck::Zeroable;
use glam::Vec3;
use raykiln_baker::Baker;
use raykiln_baker::bench::{RayKind, Workload, rate_in_place};
use raykiln_baker::import::{ImportOptions, SceneFile};
use raykiln_baker::scene::{Mesh, Scene};
use raykiln_cache_format::parts::{alpha, attributes};
use raykiln_fixtures::{Shape, affine};
use raykiln_kernels::cuda::Buffer;
use raykiln_kernels::optix::scene::build::{Budget, build};
use raykiln_kernels::optix::{AnyHit, Blueprint, Root, TriangleRun};
use raykiln_loader::optix::Options;
use raykiln_loader::{Backend, Bundle, Tracer};
use raykiln_tests::{Masking, Structure};

use crate::embree::Embree;
use crate::gpu_rays::distances;
use crate::settings::Settings;
use crate::table::{Cell, Table};
use crate::{agreement, cpu, gpu_rays};

/// A scene as a peer is fastest with: one list of vertices, and the triangles that may have holes apart from the others.
#[derive(Default)]
pub struct Flat {
    /// Those come first.
    pub shape: Shape,
    /// For each of those, its instance and its number there.
    pub ids: Vec<[u32; 2]>,
}

impl Flat {
    fn of(scene: &Scene, bundle: &Bundle) -> anyhow::Result<Flat> {
        let (mut flat, mut solid, ids) = (Flat::default(), Vec::new(), bundle.ids()?);
        let opacities = &ids.alpha.as_ref().expect("it has holes").opacities;
        for ((number, instance), own) in (0..).zip(&scene.instances).zip(&ids.instances) {
            let (mesh, first) = (&scene.meshes[instance.mesh as usize], flat.shape.vertices.len() as u32);
            let place =
                |&vertex| affine(instance.rows()).transform_point3(Vec3::from_array(vertex).as_dvec3());
            flat.shape.vertices.extend(mesh.vertices.iter().map(|vertex| place(vertex).as_vec3().to_array()));
            for (triangle, corners) in (0..).zip(&mesh.triangles) {
                let primitive = mesh.primitives.iter().rposition(|it| it.first_triangle <= triangle);
                let corners = corners.map(|corner| first + corner);
                if primitive
                    .is_some_and(|index| opacities[own.primitives.first as usize + index].range[0] < 0.0)
                {
                    flat.shape.triangles.push(corners);
                    flat.ids.push([number, triangle]);
                } else {
                    solid.push(corners);
                }
            }
        }
        flat.shape.triangles.extend(solid);
        Ok(flat)
    }
}

/// Those that have holes, each with its plain bundle and its flattened one.
fn scenes(
    settings: &Settings,
    baker: impl Fn() -> anyhow::Result<Baker>,
) -> anyhow::Result<Vec<(String, Flat, [Bundle; 2])>> {
    let import = |file| anyhow::Ok(SceneFile::read(file, &ImportOptions::default())?.import()?);
    let given =
        settings.scenes.given.iter().map(|case| anyhow::Ok((case.name.clone(), import(case.file()?)?)));
    let mut found = Vec::new();
    for named in given.chain([Ok(("forest".into(), forest::scene()))]) {
        let (name, scene) = named?;
        let bundle = baker()?.bake_scene(&scene)?.bundle;
        if bundle.has_holes() {
            found.push((
                name,
                Flat::of(&scene, &bundle)?,
                [bundle, baker()?.flatten(true).bake_scene(&scene)?.bundle],
            ));
        }
    }
    Ok(found)
}

pub fn on_gpu(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let (mut options, runs) = (Options::default(), settings.runs);
    options.any_hit = true;
    let columns = ["scene", "cuda", "OptiX", "÷ OptiX", "cuda, flattened", "OptiX, flattened", "÷ flattened"];
    let mut tables =
        RayKind::ALL.map(|kind| Table::new(format!("Cut-outs on the GPU, {kind} rays, Mrays/s"), columns));
    let scenes =
        scenes(settings, || Ok(Baker::in_memory().backend(Backend::Cuda).optix_options(options)?))?;
    for (name, Flat { shape, ids }, bundles) in &scenes {
        let peer = Masking::new(&bundles[0], settings.gpu()?)?;
        let stream = &peer.stream;
        let (vertices, indices) =
            (Buffer::from_slice(stream, &shape.vertices)?, Buffer::from_slice(stream, &shape.triangles)?);
        let run = |(first, end, any_hit): (usize, usize, _)| TriangleRun {
            vertices: vertices.address(),
            vertex_count: shape.vertices.len() as u32,
            indices: indices.address(),
            first: first as u32,
            count: (end - first) as u32,
            any_hit,
        };
        let both =
            [(0, ids.len(), AnyHit::Repeatedly), (ids.len(), shape.triangles.len(), AnyHit::Never)].map(run);
        let (ids, both) =
            (Buffer::from_slice(stream, ids)?, Vec::from_iter(both.into_iter().filter(|run| run.count > 0)));
        stream.wait()?;
        // SAFETY: the runs lie within that memory.
        let gas =
            unsafe { build(&peer.context, &[Blueprint::Triangles(&both)], Budget::for_gpu(&peer.context)?)? };
        let flat = || Structure {
            root: (gas.list[0].0, Root::Gas),
            records: vec![Zeroable::zeroed(); 2],
            ids: ids.address(),
        };

        let tracers = tracers(bundles, Backend::Cuda)?;
        for (kind, table) in RayKind::ALL.into_iter().zip(&mut tables) {
            let (workload, mut cells) =
                (Workload::new(&bundles[0], &tracers[0], kind, gpu_rays::RAYS)?, Vec::new());
            for (tracer, structure) in tracers.iter().zip([peer.baked(), flat()]) {
                let takes_any = kind == RayKind::Occlusion;
                let (theirs, found) =
                    peer.trace(structure, &workload.rays, takes_any, |launch| workload.time(runs, launch))?;
                agreement::check(
                    &format!("on {name}, OptiX"),
                    &bundles[0],
                    &workload,
                    distances(tracer, &workload)?,
                    found,
                )?;
                let ours = rate_in_place(tracer, &workload, runs)?;
                cells.extend([ours.into(), theirs.into(), Cell::ratio(ours, theirs)]);
            }
            table.row(name, cells);
        }
    }
    Ok(tables.map(|table| table.with_mean_of(scenes.len())).into())
}

pub fn on_cpu(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let (embree, runs) = (Embree::load()?, settings.runs);
    let columns = ["scene", "cpu, flattened", "Embree, flattened", "÷ Embree", "Embree's rays a call"];
    let mut tables =
        RayKind::ALL.map(|kind| Table::new(format!("Cut-outs on the CPU, {kind} rays, Mrays/s"), columns));
    let scenes = scenes(settings, || Ok(Baker::in_memory().backend(Backend::Cpu)))?;
    for (name, flat, bundles) in &scenes {
        let (ours, holes) = (&tracers(bundles, Backend::Cpu)?[1], (&flat.ids[..], &**bundles[0].ids()?));
        let peer = embree.build_with_holes(&flat.shape, &holes);
        for (kind, table) in RayKind::ALL.into_iter().zip(&mut tables) {
            let workload = Workload::new(&bundles[0], ours, kind, cpu::RAYS)?;
            let (theirs, call, found) = peer.best_rate(&workload, runs)?;
            agreement::check(
                &format!("on {name}, Embree"),
                &bundles[0],
                &workload,
                distances(ours, &workload)?,
                found,
            )?;
            let rate = rate_in_place(ours, &workload, runs)?;
            table.row(name, [rate.into(), theirs.into(), Cell::ratio(rate, theirs), Cell::text(call)]);
        }
    }
    Ok(tables.into_iter().map(|table| table.with_mean_of(scenes.len())).chain([sizes(settings)?]).collect())
}

fn tracers(bundles: &[Bundle], backend: Backend) -> anyhow::Result<Vec<Tracer>> {
    bundles.iter().map(|bundle| Ok(Tracer::builder().backend(backend).build(bundle)?)).collect()
}

/// What alpha and attributes add to a bundle.
fn sizes(settings: &Settings) -> anyhow::Result<Table> {
    let columns = [
        "scene",
        "alpha, kB",
        "normals, coordinates and colours, B a vertex",
        "indices, B a triangle",
        "images, kB",
    ];
    let (mut table, mut options) = (Table::new("Surfaces' sizes", columns), ImportOptions::default());
    options.attributes = true;
    for case in &settings.scenes.given {
        let scene = SceneFile::read(case.file()?, &options)?.import()?;
        let bundle = case.baker(Backend::Cpu).bake_scene(&scene)?.bundle;
        let part = |kind| bundle.entry().portable.iter().find(|part| part.kind() == kind);
        let own = part(attributes::KIND).expect("they were asked for");
        let total = |count: fn(&Mesh) -> usize| scene.meshes.iter().map(count).sum::<usize>() as f64;
        let figures = [
            part(alpha::KIND).map_or(0, |part| part.size()) as f64 / 1e3,
            8.0 * own.count(&attributes::VERTICES) as f64 / total(|mesh| mesh.vertices.len()),
            12.0 * own.count(&attributes::INDICES) as f64 / total(|mesh| mesh.triangles.len()),
            4.0 * own.count(&attributes::TEXELS) as f64 / 1e3,
        ];
        table.row(&case.name, figures.map(Cell::Number));
    }
    Ok(table)
}
