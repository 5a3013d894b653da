//! A bake's programs: their parts, their cubins, and what to warn of.

use std::collections::HashSet;

use raykiln_cache_format::Part;
use raykiln_kernels::cuda::Resources;
use raykiln_kernels::ptx;
use raykiln_loader::Bundle;
use raykiln_loader::gpu::pipeline::{self, Pipeline};
use raykiln_loader::program::compiled::{self, Compiled};

use super::Job;
use crate::program::{Unit, cubin};
use crate::step::{Input, Step};
use crate::{Error, InputKind};

impl Job<'_> {
    /// A part for each of the baker's source files.
    pub(super) fn program_parts(&mut self) -> Result<Vec<Part>, Error> {
        let (baker, mut parts, mut names) = (self.baker, Vec::<Part>::new(), HashSet::new());
        for (path, options) in &baker.programs {
            let unit = self.phase("read", || Unit::read(path, options, baker.compiler()?))?;
            let step =
                unit.step(format!("{} {}", compiled::KIND, path.file_name().unwrap_or_default().display()));
            let key = step.key;
            let part = self.obtain(step, |job| {
                let (part, warnings) = job.foreign_phase("compile", || unit.compile(key))?;
                job.report.notes.extend(warnings);
                Ok(Some(part))
            })?;
            let Some(part) = part.filter(|_| parts.iter().all(|known| known.key() != key)) else { continue };

            let Compiled { ptx, programs, .. } = Compiled::read(&part)?;
            if let Some(repeated) = programs.into_iter().find(|program| !names.insert(program.name.clone())) {
                return Err(Error::Program {
                    path: path.clone(),
                    cause: format!("another file also has a program named {}", repeated.name),
                });
            }
            if let count @ 1.. = ptx::double_operations(&ptx) {
                self.report.notes.push(format!(
                    "{} has {count} double-precision operations, which most GPUs run slowly; write 1.0f for 1.0, and sinf for sin",
                    path.display()
                ));
            }
            parts.push(part);
        }
        Ok(parts)
    }

    /// The cubins that were asked for by architecture: the tracer's, and each program's.
    pub(super) fn chosen_cubins(&mut self, bundle: &Bundle) -> Result<Vec<Part>, Error> {
        let (baker, mut parts) = (self.baker, Vec::new());
        for &architecture in &baker.architectures {
            let nvrtc = baker.compiler()?;
            for (name, ptx) in cuda_modules(bundle)? {
                let pipeline = Pipeline { ptx: &ptx };
                let name = format!("{name} for sm_{architecture}");
                let step = Step::new(name, pipeline.key(architecture), self.module_inputs(&ptx));
                let assemble = || cubin::assemble(nvrtc, &pipeline, architecture).map(Some);
                parts.extend(self.obtain(step, |job| job.foreign_phase("assemble", assemble))?);
            }
        }
        Ok(parts)
    }

    /// What a module was made from, to explain why it was compiled again.
    pub fn module_inputs(&self, ptx: &str) -> Vec<Input> {
        let of_programs = self.steps.iter().filter(|step| step.name.starts_with(compiled::KIND));
        let is_program = ptx.contains("raykiln_launch");
        let inputs = of_programs.filter(|_| is_program).flat_map(|step| step.inputs.clone());
        inputs.chain([Input::new(InputKind::Compiler, "raykiln", env!("CARGO_PKG_VERSION"))]).collect()
    }

    pub(super) fn warn_of_spills(&mut self, targets: &[Part]) -> Result<(), Error> {
        for part in targets.iter().filter(|part| part.kind() == pipeline::KIND) {
            let architecture = part.record(&pipeline::ARCHITECTURE)?;
            for kernel in part.records(&pipeline::KERNELS)?.iter().filter(|kernel| kernel.is_program()) {
                let Resources { registers, spilled_bytes: bytes, .. } = kernel.resources;
                if ![0, Resources::UNTOLD].contains(&bytes) {
                    self.report.notes.push(format!(
                        "{} spills {bytes} bytes on sm_{architecture}, with {registers} registers; allow more, or keep fewer values alive",
                        kernel.name()
                    ));
                }
            }
        }
        Ok(())
    }
}

/// The name of each step that makes a cubin for the bundle, with its PTX.
pub(super) fn cuda_modules(bundle: &Bundle) -> Result<Vec<(String, String)>, Error> {
    let programs = Compiled::all_in(bundle)?
        .into_iter()
        .map(|compiled| (step_name(pipeline::KIND, &compiled), compiled.cuda_ptx()));
    Ok([(pipeline::KIND.into(), pipeline::TRACE.ptx.into())].into_iter().chain(programs).collect())
}

/// Of the step that makes a target part of this kind from a program part.
pub fn step_name(kind: &str, compiled: &Compiled) -> String {
    format!("{kind} of {}", compiled.programs.first().map_or("", |program| &program.name))
}
