//! The options of `bake` that concern ray programs.

use std::path::PathBuf;

use crate::BakeOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Ray programs")]
pub struct ProgramArgs {
    /// Compile this CUDA C++ file into the bundle (repeatable)
    #[arg(long, value_name = "FILE.cu")]
    program: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", requires = "program")]
    defines: Vec<String>,
    /// Look for headers in this folder
    #[arg(short = 'I', value_name = "DIR", requires = "program")]
    include_folders: Vec<PathBuf>,
    /// Keep the programs' own arithmetic exact, as traversal's always is
    #[arg(long, requires = "program")]
    no_fast_math: bool,
    /// The most registers that a thread may have
    #[arg(long, value_name = "N", requires = "program", value_parser = clap::value_parser!(u32).range(24..=255))]
    max_registers: Option<u32>,
    /// Also bake cubins for these GPUs, such as sm_80,sm_89,sm_90. It takes NVRTC, and no GPU
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = BakeOptions::architecture)]
    arch: Vec<u32>,
    /// The NVRTC library or its folder [default: the library path]
    #[arg(long, value_name = "PATH", env = "RAYKILN_NVRTC")]
    nvrtc: Option<std::ffi::OsString>,
}

impl ProgramArgs {
    pub fn fill(&self, options: &mut BakeOptions) {
        (options.programs, options.arch) = (self.program.clone(), self.arch.clone());
        (options.defines, options.include_folders) = (self.defines.clone(), self.include_folders.clone());
        (options.no_fast_math, options.max_registers) = (self.no_fast_math, self.max_registers);
        options.nvrtc = self.nvrtc.clone().map(PathBuf::from);
    }
}
