//! The target parts: cubins for the architectures that were asked for, and all that this machine's GPU needs.

use std::collections::HashSet;

use raykiln_cache_format::Part;
use raykiln_cache_format::parts::cuda_pipeline::{self, Resources};
use raykiln_cache_format::parts::scene::SCENE;
use raykiln_cache_format::parts::{optix_accel, program};
use raykiln_kernels::cuda::{Device, Module};
use raykiln_kernels::ptx;
use raykiln_loader::Bundle;
use raykiln_loader::targets::{self, PartFinder, TargetPart};

use super::compiler::cubin;
use super::job::{Job, Remedy};
use crate::step::{Input, Step, StepName};
use crate::{Error, InputKind};

pub fn parts(job: &mut Job, bundle: &Bundle) -> Result<Vec<Part>, Error> {
    let mut parts = chosen_cubins(job, bundle)?;
    // A program is of no use but on a GPU.
    let has_programs = bundle.entry().portable_part(program::KIND).is_some();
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
    let context = job.context()?;
    if let Some(module) = job.baker.builder.get() {
        return Ok(module.clone());
    }
    let mut finder = PartFinder { bundled: &[], store: job.store, report: &mut job.report };
    let (module, _) = targets::load_module(ptx::BUILD, context, &mut finder)?;
    Ok(job.baker.builder.get_or_init(|| module).clone())
}

fn chosen_cubins(job: &mut Job, bundle: &Bundle) -> Result<Vec<Part>, Error> {
    let (baker, mut parts) = (job.baker, Vec::new());
    for &architecture in &baker.architectures {
        let nvrtc = baker.compiler()?;
        for wanted in targets::wanted_for_cuda(bundle, architecture)? {
            let (name, inputs) = describe(job, &wanted);
            let step = Step::new(name.and(format_args!("for {}", wanted.machine)), wanted.key, inputs);
            let assemble =
                || wanted.ptx.as_ref().map(|ptx| cubin::assemble(nvrtc, ptx, architecture)).transpose();
            parts.extend(job.obtain(step, Remedy::Made, |job| job.phase("assemble", assemble)?)?);
        }
    }
    Ok(parts)
}

/// Where a cache has them, no context is created.
fn for_this_machine(job: &mut Job, bundle: &Bundle) -> Result<Vec<Part>, Error> {
    let device = job.phase("driver", || Device::open(0))??;
    let mut parts = Vec::new();
    for wanted in targets::wanted(bundle, job.backend, &device, &mut job.report)? {
        let is_cubin = wanted.ptx.is_some();
        let (name, mut inputs) = describe(job, &wanted);
        #[cfg(feature = "optix")]
        if !is_cubin {
            inputs.extend(super::attachments::option_inputs(raykiln_loader::optix::Options::of(bundle)?));
        }
        let tie = if is_cubin { "the GPU" } else { "the GPU or its driver" };
        inputs.push(Input::new(InputKind::Driver, tie, &wanted.machine));

        let step = (Step::new(name, wanted.key, inputs), Remedy::Made);
        let make = |job: &mut Job, found: &[Part]| {
            let context = job.context()?;
            let _workbench = job.take_workbench();
            job.baker.announce(if is_cubin { "pipeline" } else { wanted.kind })?;
            // Unlike the driver, NVRTC tells of spills; and its cubin may load where its PTX would not.
            let ptx = wanted.ptx.as_ref().filter(|_| !job.baker.programs.is_empty());
            let assembled = ptx
                .and_then(|ptx| cubin::assemble(job.baker.compiler().ok()?, ptx, device.architecture).ok());
            let original = job.original().filter(|_| !job.baker.is_forced);
            let inherited = original.into_iter().flat_map(|bundle| bundle.entry().targets.clone());
            let bundled = Vec::from_iter(assembled.into_iter().chain(found.iter().cloned()).chain(inherited));
            Ok(wanted
                .make(context, &mut PartFinder { bundled: &bundled, store: None, report: &mut job.report })?)
        };
        parts.extend(job.obtain_with(step, || wanted.companions(), make)?);
    }
    Ok(parts)
}

/// The name of the step that makes a part, and its inputs besides the machine.
fn describe(job: &Job, wanted: &TargetPart) -> (StepName, Vec<Input>) {
    let (name, ours) =
        (StepName::new(wanted.kind), Input::new(InputKind::Compiler, "raykiln", env!("CARGO_PKG_VERSION")));
    match &wanted.program {
        Some(first) => {
            (name.and(format_args!("of {first}")), [job.inputs_of(program::KIND), vec![ours]].concat())
        }
        None if wanted.kind == optix_accel::KIND => (name, job.inputs_of(SCENE)),
        None => (name, vec![ours]),
    }
}

fn warn_of_spills(job: &mut Job, targets: &[Part]) -> Result<(), Error> {
    /// A woven program sets about this many bytes aside while it traces, by design.
    const HARMLESS_SPILLS: u32 = 512;
    for part in targets.iter().filter(|part| part.kind() == cuda_pipeline::KIND) {
        let architecture = part.record(&cuda_pipeline::ARCHITECTURE)?;
        for kernel in part.records(&cuda_pipeline::KERNELS)?.iter().filter(|kernel| kernel.is_program()) {
            let Resources { registers, spilled_bytes: bytes, .. } = kernel.resources;
            if bytes > HARMLESS_SPILLS && bytes != Resources::UNTOLD {
                job.report.notes.push(format!(
                    "{} spills {bytes} bytes on sm_{architecture}, with {registers} registers; allow more, or keep fewer values alive",
                    kernel.name()
                ));
            }
        }
    }
    Ok(())
}
