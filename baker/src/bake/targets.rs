//! The target parts: cubins for the architectures that were asked for, and all that this machine's GPU needs.

use std::collections::HashSet;

use raykiln_cache_format::Part;
use raykiln_kernels::cuda::{Device, Module, Resources};
use raykiln_loader::Bundle;
use raykiln_loader::gpu::pipeline::{self, Pipeline};
use raykiln_loader::gpu::target::Sources;
use raykiln_loader::program::compiled::{self, Compiled};

use super::compiler::cubin;
use super::job::{Job, Remedy};
use crate::step::{Input, Step, StepName};
use crate::{Error, InputKind};

pub fn parts(job: &mut Job, bundle: &Bundle) -> Result<Vec<Part>, Error> {
    let mut parts = chosen_cubins(job, bundle)?;
    // A program is of no use but on a GPU.
    let has_programs = bundle.portable_part(compiled::KIND).is_some();
    let size = if has_programs { u64::MAX } else { bundle.unique_triangle_count() + bundle.instance_count() };
    parts.extend(job.on_gpu(size, |job| for_this_machine(job, bundle))?.unwrap_or_default());
    let mut known = HashSet::new();
    parts.retain(|part| known.insert(part.key()));

    // The original bundle's stay, for whatever machines, unless what they were made from is replaced.
    let kept = bundle.entry().part_keys().portable;
    let original = job.original().map(Bundle::entry);
    let original = original.filter(|entry| entry.portable.iter().all(|part| kept.contains(&part.key())));
    let inherited = original.into_iter().flat_map(|entry| &entry.targets);
    parts.extend(inherited.filter(|part| known.insert(part.key()) && part.verify().is_ok()).cloned());
    warn_of_spills(job, &parts).map(|()| parts)
}

/// The GPU builder's kernels, which the cache keeps outside any entry.
pub fn builder_kernels(job: &mut Job) -> Result<Module, Error> {
    let (context, sources) = (job.context()?, Sources { bundled: &[], store: Some(job.store) });
    Ok(pipeline::BUILD.load(context, sources, &mut job.report)?.0)
}

fn chosen_cubins(job: &mut Job, bundle: &Bundle) -> Result<Vec<Part>, Error> {
    let (baker, mut parts) = (job.baker, Vec::new());
    for &architecture in &baker.architectures {
        let nvrtc = baker.compiler()?;
        for (ptx, name, inputs) in cuda_modules(job, bundle)? {
            let pipeline = Pipeline { ptx: &ptx };
            let name = name.and(format_args!("for sm_{architecture}"));
            let assemble = || cubin::assemble(nvrtc, &pipeline, architecture).map(Some);
            let step = Step::new(name, pipeline.key(architecture), inputs);
            parts.extend(job.obtain(step, Remedy::Made, |job| job.foreign_phase("assemble", assemble)?)?);
        }
    }
    Ok(parts)
}

/// Where a cache has them, no context is created.
fn for_this_machine(job: &mut Job, bundle: &Bundle) -> Result<Vec<Part>, Error> {
    let device = job.phase("driver", || Device::open(0))??;
    let mut parts = Vec::new();
    for (ptx, name, mut inputs) in cuda_modules(job, bundle)? {
        let (pipeline, architecture) = (Pipeline { ptx: &ptx }, device.architecture);
        inputs.push(Input::new(InputKind::Driver, "the GPU", format_args!("sm_{architecture}")));
        let step = Step::new(name, pipeline.key(architecture), inputs);
        parts.extend(obtain_on_gpu(job, "pipeline", step, |job, sources| {
            // Unlike the driver, NVRTC tells of spills; and its cubin may load where its PTX would not.
            let nvrtc = job.baker.programs.first().and_then(|_| job.baker.compiler().ok());
            let assembled = nvrtc.and_then(|nvrtc| cubin::assemble(nvrtc, &pipeline, architecture).ok());
            let bundled = Vec::from_iter(assembled.into_iter().chain(sources.bundled.iter().cloned()));
            let sources = Sources { bundled: &bundled, ..sources };
            Ok(Some(pipeline.load(job.context()?, sources, &mut job.report)?.1))
        })?);
    }
    #[cfg(feature = "optix")]
    {
        use raykiln_loader::Backend::{Auto, Optix};
        use raykiln_loader::optix::machine::may_have_rt_cores;

        if job.backend == Optix || job.backend == Auto && may_have_rt_cores(device.architecture) {
            match optix_parts(job, bundle, &device) {
                Err(error) if job.backend == Auto && !matches!(error, Error::Cancelled) => {
                    job.report.notes.push(format!("baking without OptiX: {error}"))
                }
                made => parts.extend(made?),
            }
        }
    }
    Ok(parts)
}

#[cfg(feature = "optix")]
fn optix_parts<'a>(job: &mut Job<'a>, bundle: &Bundle, device: &Device) -> Result<Vec<Part>, Error> {
    use raykiln_kernels::optix::{Context, Programs, Root, trace};
    use raykiln_loader::optix::machine::Machine;
    use raykiln_loader::optix::{Options, accel, context, pipeline};

    if job.backend == raykiln_loader::Backend::Auto {
        raykiln_loader::optix::limits::check_nearness(bundle)?;
    }
    let (options, machine) = (Options::of(bundle)?, Machine::of(device));
    let mut started = None::<Context>;
    let mut context = |job: &mut Job<'a>| -> Result<Context, Error> {
        let cuda = job.context()?;
        if let Some(context) = &started {
            return Ok(context.clone());
        }
        let _changing = job.baker.environment.write();
        Ok(started.insert(job.phase("optix context", || context::start(cuda, options))??).clone())
    };

    let mut shared = super::attachments::option_inputs(options);
    shared.push(Input::new(InputKind::Driver, "the GPU or its driver", &machine.0));
    let mut pipeline = |job: &mut Job<'a>, program: Option<&Compiled>, programs: &Programs| {
        let (name, inputs) = describe_module(job, pipeline::KIND, program);
        let key = pipeline::key(programs, &machine, options);
        let step = Step::new(name, key, [inputs, shared.clone()].concat());
        obtain_on_gpu(job, pipeline::KIND, step, |job, sources| {
            Ok(pipeline::load(&context(job)?, programs, options, Root::Ias, sources, &mut job.report)?.1)
        })
    };
    let mut parts = Vec::from_iter(pipeline(job, None, &trace::PROGRAMS)?);
    for compiled in Compiled::all_in(bundle)? {
        parts.extend(compiled.for_optix(|programs| pipeline(job, Some(&compiled), programs))?);
    }
    let recipe = accel::Recipe { scene: bundle.scene(), options, machine: &machine };
    let inputs = [job.inputs_of(raykiln_loader::format::SCENE), shared].concat();
    let step = Step::new(StepName::new(accel::KIND), recipe.key(), inputs);
    parts.extend(obtain_on_gpu(job, accel::KIND, step, |job, sources| {
        Ok(Some(recipe.load(&context(job)?, sources, &mut job.report)?.1))
    })?);
    Ok(parts)
}

/// A target part from a cache, else what `load` restores from the original bundle or makes.
fn obtain_on_gpu<'a>(
    job: &mut Job<'a>,
    phase: &'static str,
    step: Step,
    load: impl FnOnce(&mut Job<'a>, Sources) -> Result<Option<Part>, Error>,
) -> Result<Option<Part>, Error> {
    job.obtain(step, Remedy::Made, |job| {
        job.context()?;
        let _workbench = job.take_workbench();
        job.baker.announce(phase)?;
        let original = job.original().filter(|_| !job.baker.is_forced);
        let bundled = original.map_or(&[][..], |bundle| &bundle.entry().targets);
        load(job, Sources { bundled, store: None })
    })
}

/// The PTX of the tracer and of each program, with its step's name and inputs.
fn cuda_modules(job: &Job, bundle: &Bundle) -> Result<Vec<(String, StepName, Vec<Input>)>, Error> {
    let module = |program: Option<&Compiled>| {
        let (name, inputs) = describe_module(job, pipeline::KIND, program);
        (program.map_or_else(|| pipeline::TRACE.ptx.into(), Compiled::cuda_ptx), name, inputs)
    };
    Ok([None].into_iter().chain(Compiled::all_in(bundle)?.iter().map(Some)).map(module).collect())
}

/// The name and the inputs of the step that compiles a program, or else the tracer, to a part of this kind.
fn describe_module(job: &Job, kind: &str, program: Option<&Compiled>) -> (StepName, Vec<Input>) {
    let (mut name, mut inputs) = (StepName::new(kind), Vec::new());
    if let Some(Compiled { programs, .. }) = program {
        name = name.and(format_args!("of {}", programs.first().map_or("", |program| &program.name)));
        inputs = job.inputs_of(compiled::KIND);
    }
    inputs.push(Input::new(InputKind::Compiler, "raykiln", env!("CARGO_PKG_VERSION")));
    (name, inputs)
}

fn warn_of_spills(job: &mut Job, targets: &[Part]) -> Result<(), Error> {
    for part in targets.iter().filter(|part| part.kind() == pipeline::KIND) {
        let architecture = part.record(&pipeline::ARCHITECTURE)?;
        for kernel in part.records(&pipeline::KERNELS)?.iter().filter(|kernel| kernel.is_program()) {
            let Resources { registers, spilled_bytes: bytes, .. } = kernel.resources;
            if ![0, Resources::UNTOLD].contains(&bytes) {
                job.report.notes.push(format!(
                    "{} spills {bytes} bytes on sm_{architecture}, with {registers} registers; allow more, or keep fewer values alive",
                    kernel.name()
                ));
            }
        }
    }
    Ok(())
}
