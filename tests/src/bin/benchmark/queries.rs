//! A filter beside a plain query, and all hits beside OptiX's any-hit programs and Embree's filter callback.

use raykiln_baker::bench::{RayKind, Spread, Workload, rate_in_place};
use raykiln_kernels::cuda::{Buffer, Context, Stream};
use raykiln_loader::{Backend, Bundle, DeviceQuery, Field, Hit, Kind, Tracer};

use crate::any_hit::AnyHit;
use crate::embree::{Embree, Input};
use crate::scenes::Case;
use crate::settings::Settings;
use crate::table::{Cell, Table};
use crate::{agreement, cpu, gpu_rays};

/// The rays whose hits are listed: the most coherent and the least.
const LISTED: [RayKind; 2] = [RayKind::Camera, RayKind::Surface];

pub fn on_gpu(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let (context, runs) = (settings.gpu()?, settings.runs);
    measure(settings, (Backend::Cuda, gpu_rays::RAYS), "OptiX", |case, _, tracer, workloads| {
        let peer = AnyHit::new(case, context)?;
        workloads
            .iter()
            .map(|it| Ok((list_in_place(tracer, context, it, runs)?, peer.measure(it, runs)?)))
            .collect()
    })
}

pub fn on_cpu(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    let (embree, runs) = (Embree::load()?, settings.runs);
    measure(settings, (Backend::Cpu, cpu::RAYS), "Embree", |_, bundle, tracer, workloads| {
        let peer = embree.build(&Input::like(bundle)?);
        let both = |workload: &Workload| {
            let ours = workload.time(runs, || tracer.all_hits(&workload.rays, &[Field::Hit]).map(drop))?;
            let theirs = workload.time(runs, || {
                peer.list_all(workload);
                anyhow::Ok(())
            })?;
            Ok((ours, (theirs, peer.list_all(workload).into_iter().flat_map(|(counts, _)| counts).collect())))
        };
        workloads.iter().map(both).collect()
    })
}

/// Our rate of listing, and the peer's with its count for each ray.
type Listings = Vec<(Spread, (Spread, Vec<u64>))>;

fn measure(
    settings: &Settings,
    (backend, rays): (Backend, usize),
    peer: &str,
    list: impl Fn(&Case, &Bundle, &Tracer, &[Workload]) -> anyhow::Result<Listings>,
) -> anyhow::Result<Vec<Table>> {
    let kinds = ["scene".into()].into_iter().chain(RayKind::ALL.map(|kind| kind.to_string()));
    let mut sifting =
        Table::new(format!("`{backend}` with a filter that removes nothing ÷ with none"), kinds);
    let columns = ["scene", "hits a ray", &backend.to_string(), peer, &format!("÷ {peer}")];
    let mut listing = LISTED.map(|kind| Table::new(format!("All hits of {kind} rays, Mrays/s"), columns));
    for case in settings.scenes.all() {
        let bundle = Bundle::open(case.bake(backend)?.path)?;
        let tracer = case.tracer(&bundle, backend)?;
        let filtered = tracer.filtered(&tracer.filter().build()?)?;
        let (mut shares, mut listed) = (Vec::new(), Vec::new());
        for kind in RayKind::ALL {
            let workload = Workload::new(&bundle, &tracer, kind, rays)?;
            let [plain, sifted] =
                [&tracer, &filtered].map(|tracer| rate_in_place(tracer, &workload, settings.runs));
            shares.push(Cell::ratio(sifted?, plain?));
            listed.extend(LISTED.contains(&kind).then_some(workload));
        }
        sifting.row(&case.name, shares);

        let rates = list(case, &bundle, &tracer, &listed)?;
        for ((table, workload), (ours, (theirs, counts))) in listing.iter_mut().zip(&listed).zip(rates) {
            let own = tracer.count_hits(&workload.rays)?;
            agreement::check_counts(&format!("on {}, {peer}", case.name), workload, &own, &counts)?;
            let each = own.iter().copied().map(f64::from).sum::<f64>() / own.len() as f64;
            table
                .row(&case.name, [Cell::Number(each), ours.into(), theirs.into(), Cell::ratio(ours, theirs)]);
        }
    }
    Ok([sifting]
        .into_iter()
        .chain(listing)
        .map(|table| table.with_mean_of(settings.scenes.given.len()))
        .collect())
}

fn list_in_place(
    tracer: &Tracer,
    context: &Context,
    workload: &Workload,
    runs: usize,
) -> anyhow::Result<Spread> {
    let (stream, count) = (Stream::new(context)?, workload.rays.len());
    let (rays, splits) =
        (Buffer::from_slice(&stream, &workload.rays)?, Buffer::<u64>::new(context, count + 1)?);
    let list = |fields: Vec<(Field, u64)>| {
        let query = DeviceQuery::new(Kind::All, rays.address(), count);
        // SAFETY: the buffers and the stream are of the tracer's context, and there is room for as many hits as before.
        unsafe { tracer.all_hits_on_gpu(query, splits.address(), stream.handle(), |_| fields) }
    };
    let hits = Buffer::<Hit>::new(context, list(Vec::new())?)?;
    Ok(workload.time(runs, || list(vec![(Field::Hit, hits.address())]).map(drop))?)
}
