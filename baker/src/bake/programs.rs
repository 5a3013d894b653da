//! The program parts: one for each of the baker's source files.

use std::collections::HashSet;

use raykiln_cache_format::Part;
use raykiln_cache_format::parts::program::Compiled;
use raykiln_kernels::ptx;

use super::compiler::Unit;
use super::job::{Job, Remedy};
use crate::Error;

pub fn parts(job: &mut Job) -> Result<Vec<Part>, Error> {
    let (baker, mut parts, mut names) = (job.baker, Vec::<Part>::new(), HashSet::new());
    for (path, options) in &baker.programs {
        let unit = job.phase("read", || Unit::read(path, options, baker.compiler()?))??;
        let step = unit.step();
        let key = step.key;
        let part = job.obtain(step, Remedy::Made, |job| {
            let (part, warnings) = job.phase("compile", || unit.compile(key))??;
            job.report.notes.extend(warnings);
            Ok(Some(part))
        })?;
        let Some(part) = part.filter(|_| parts.iter().all(|known| known.key() != key)) else { continue };

        let Compiled { ptx, programs, .. } = Compiled::read(&part)?;
        if let Some(repeated) = programs.into_iter().find(|program| !names.insert(program.name.clone())) {
            let cause = format!("another file also has a program named {}", repeated.name);
            return Err(Error::Program { path: path.clone(), cause });
        }
        if let count @ 1.. = ptx::double_operations(&ptx) {
            job.report.notes.push(format!(
                "{} has {count} double-precision operations, which most GPUs run slowly; write 1.0f for 1.0, and sinf for sin",
                path.display()
            ));
        }
        parts.push(part);
    }
    Ok(parts)
}
