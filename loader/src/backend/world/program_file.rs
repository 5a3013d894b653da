//! What a world must know of a file of programs. Its text is searched once, and not at each launch.

use raykiln_cache_format::parts::program::Compiled;
use raykiln_kernels::field::FieldSet;
use raykiln_kernels::ptx;

use crate::backend::Ready;
use crate::{Bundle, Error};

pub struct ProgramFile {
    pub compiled: Compiled,
    pub fields: FieldSet,
    pub fields_at_start: FieldSet,
    pub takes_bare_hits: bool,
    pub traces_unscoped: bool,
}

impl ProgramFile {
    pub fn all_in(bundle: &Bundle) -> Result<Vec<ProgramFile>, Error> {
        let search = |compiled: Compiled| ProgramFile {
            fields: Ready::fields_of(&compiled),
            fields_at_start: Ready::fields_at_start(&compiled),
            takes_bare_hits: ptx::takes_bare_hits(&compiled.ptx),
            traces_unscoped: ptx::traces_unscoped(&compiled.ptx),
            compiled,
        };
        Ok(Compiled::all_in(bundle.entry())?.into_iter().map(search).collect())
    }
}
