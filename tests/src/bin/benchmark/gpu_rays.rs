//! `cuda` beside OptiX: given the same GASes and instances, and given one flattened GAS.

use glam::{DAffine3, Vec3};
use raykiln_baker::bench::{RayKind, Workload, rate_in_place};
use raykiln_baker::scene::Scene;
use raykiln_cache_format::parts::optix_accel::BYTES;
use raykiln_fixtures::{Shape, affine};
use raykiln_kernels::optix::Machine;
use raykiln_kernels::optix::scene::AccelInputs;
use raykiln_loader::optix::Options;
use raykiln_loader::{Backend, Bundle, Phases, Tracer};
use raykiln_tests::scenes::placed;

use crate::agreement;
use crate::scenes::{Case, import};
use crate::settings::Settings;
use crate::table::{Cell, Table};

pub const RAYS: usize = 1 << 22;
/// A scene that places more triangles than this is not flattened.
const MAX_FLATTENED: u64 = 20_000_000;
/// The size that an instance is allowed, beside what the triangles take.
const INSTANCE_BYTES: u64 = 160;

pub fn measure(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let columns = ["scene", "cuda", "OptiX", "÷ OptiX", "OptiX, flattened", "÷ flattened"];
    let mut rates = RayKind::ALL.map(|kind| Table::new(format!("GPU, {kind} rays, Mrays/s"), columns));
    let mut sizes = Table::new(
        format!("Bytes for each unique triangle, after {INSTANCE_BYTES} for each instance"),
        ["scene", "unique triangles", "instances", "raykiln", "OptiX", "OptiX, flattened"],
    );
    for case in settings.scenes.all() {
        let bundle = case.bake(Backend::Cuda)?.bundle;
        let flat = flat_bundle(case, &bundle)?;
        let (ours, optix) = (case.tracer(&bundle, Backend::Cuda)?, case.tracer(&bundle, Backend::Optix)?);
        let flat_optix = flat.as_ref().map(|flat| case.tracer(flat, Backend::Optix)).transpose()?;

        for (kind, table) in RayKind::ALL.into_iter().zip(&mut rates) {
            let workload = Workload::new(&bundle, &ours, kind, RAYS)?;
            let (expected, rate) =
                (distances(&ours, &workload)?, rate_in_place(&ours, &workload, settings.runs)?);
            let beside = |peer: &Tracer| -> anyhow::Result<[Cell; 2]> {
                let what = format!("on {}, OptiX", case.name);
                agreement::check(
                    &what,
                    &bundle,
                    &workload,
                    expected.iter().copied(),
                    distances(peer, &workload)?,
                )?;
                let theirs = rate_in_place(peer, &workload, settings.runs)?;
                Ok([theirs.into(), Cell::ratio(rate, theirs)])
            };
            let flattened = flat_optix.as_ref().map_or(Ok([Cell::Empty, Cell::Empty]), beside)?;
            table.row(&case.name, [rate.into()].into_iter().chain(beside(&optix)?).chain(flattened));
        }

        let (triangles, instances) = (bundle.unique_triangle_count(), bundle.instance_count());
        let each = |bytes: u64| {
            Cell::Number(bytes.saturating_sub(INSTANCE_BYTES * instances) as f64 / triangles as f64)
        };
        let flattened = flat.map_or(Ok(Cell::Empty), |flat| optix_bytes(settings, &flat).map(each))?;
        let bytes = [each(bundle.scene().size()), each(optix_bytes(settings, &bundle)?), flattened];
        sizes.row(&case.name, [triangles, instances].map(Cell::text).into_iter().chain(bytes));
    }
    Ok(rates
        .map(|table| table.with_mean_of(settings.scenes.given.len()))
        .into_iter()
        .chain([sizes])
        .collect())
}

pub fn distances(tracer: &Tracer, workload: &Workload) -> anyhow::Result<Vec<f32>> {
    Ok(match workload.kind {
        RayKind::Occlusion => tracer.occluded(&workload.rays)?.into_iter().map(agreement::distance).collect(),
        _ => tracer.closest_hits(&workload.rays)?.into_iter().map(|hit| hit.t).collect(),
    })
}

fn flat_bundle(case: &Case, bundle: &Bundle) -> anyhow::Result<Option<Bundle>> {
    if bundle.triangle_count() > MAX_FLATTENED {
        return Ok(None);
    }
    Ok(Some(case.baker(Backend::Cuda).bake_scene(&flattened(&import(case.file()?)?))?.bundle))
}

pub fn flattened(scene: &Scene) -> Scene {
    let mut all = Shape::default();
    for instance in &scene.instances {
        let (mesh, first) = (&scene.meshes[instance.mesh as usize], all.vertices.len() as u32);
        let place = |&vertex| affine(instance.rows()).transform_point3(Vec3::from_array(vertex).as_dvec3());
        all.vertices.extend(mesh.vertices.iter().map(|vertex| place(vertex).as_vec3().to_array()));
        all.triangles.extend(mesh.triangles.iter().map(|triangle| triangle.map(|index| first + index)));
    }
    placed([all], [(0, DAffine3::IDENTITY)])
}

/// The size of OptiX's compacted structures.
fn optix_bytes(settings: &Settings, bundle: &Bundle) -> anyhow::Result<u64> {
    let (cuda, options) = (settings.gpu()?, Options::default());
    let recipe = AccelInputs { scene: bundle.scene(), options, machine: &Machine::of(cuda.device()) };
    let optix = raykiln_kernels::optix::start(cuda, options)?;
    let (_, parts) = recipe.make(&optix, (&[], u64::MAX), &mut Phases::default())?;
    Ok(parts.iter().map(|part| part.count(&BYTES) as u64).sum())
}
