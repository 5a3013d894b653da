//! The options of `bake` that concern OptiX.

use std::path::PathBuf;

use raykiln_loader::optix::Options;

use crate::BakeOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "With --backend optix")]
pub struct OptixArgs {
    /// How many hit records your own pipeline has for each glTF primitive [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=Options::MAX_RAY_TYPES as i64))]
    ray_types: Option<u32>,
    /// Let your own pipeline's any-hit programs run
    #[arg(long)]
    any_hit: bool,
    /// Store the modules that your own program has compiled with OPTIX_CACHE_PATH=DIR
    #[arg(long, value_name = "DIR")]
    optix_cache: Option<PathBuf>,
}

impl OptixArgs {
    pub fn fill(&self, options: &mut BakeOptions) {
        (options.ray_types, options.any_hit) = (self.ray_types, self.any_hit);
        options.optix_cache = self.optix_cache.clone();
    }
}
