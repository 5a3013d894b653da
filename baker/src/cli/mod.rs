//! The `raykiln` command. Each subcommand parses, calls the libraries, and prints.

mod bake;
mod bench;
mod completions;
mod destinations;
mod doctor;
mod evict;
mod filter;
mod folders;
mod import_args;
mod inspect;
mod json;
mod kept;
mod launch;
mod nearest;
mod numbers;
mod opened;
mod options;
mod output;
mod picture;
mod pin;
mod render;
mod scan;
mod sight;
mod source;
mod tables;
mod tally;
mod trace;
mod verify;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use crate::cli::options::Common;

/// Bakes scenes into bundles that ray tracing programs map and trace at once.
#[derive(Parser)]
#[command(name = "raykiln", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Build the acceleration structures of scenes, and keep them in the cache
    Bake(bake::Args),
    /// Trace a file of rays, and write a file of hits
    Trace(trace::Args),
    /// Draw a picture of a scene
    Render(render::Args),
    /// Find how far observers see in each direction
    Sight(sight::Args),
    /// Run a lidar, a depth camera or a height scanner along a file of poses
    Scan(scan::Args),
    /// Find the nearest surface to each of a file or a grid of points, and whether they are inside
    Nearest(nearest::Args),
    /// Run a ray program that was baked with a scene
    Launch(launch::Args),
    /// Show what is in a bundle, or list the cache
    Inspect(inspect::Args),
    /// Delete entries from the cache
    Evict(evict::Args),
    /// Check the hashes and trees of a bundle, or of the whole cache
    Verify(verify::Args),
    /// Give an entry a name, and protect it from eviction
    Pin(pin::PinArgs),
    /// Take a pinned name away
    Unpin(pin::UnpinArgs),
    /// Compare the back ends on a scene and this machine
    Bench(bench::Args),
    /// Say which back ends work on this machine, and why the others do not
    Doctor,
    /// Print a script that completes commands and options in a shell
    Completions(completions::Args),
}

/// Runs the command as all that this process does, and gives its exit status. The first argument is the program's name.
///
/// # Safety
///
/// No other thread may have started, as this changes the environment.
pub unsafe fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    #[cfg(feature = "optix")]
    // SAFETY: the caller's promise.
    unsafe {
        raykiln_loader::optix::take_over_cache_variables();
    }
    raykiln_cache_format::fit_allocator_to_limit();
    raykiln_cache_format::explain_crashes(|error| output::error(&error.into()));
    let Cli { command, common } =
        Cli::try_parse_from(arguments).unwrap_or_else(|error| output::exit_with(error));
    let outcome = match command {
        Command::Bake(args) => bake::run(&args, &common),
        Command::Trace(args) => trace::run(&args, &common),
        Command::Render(args) => render::run(&args, &common),
        Command::Sight(args) => sight::run(&args, &common),
        Command::Scan(args) => scan::run(&args, &common),
        Command::Nearest(args) => nearest::run(&args, &common),
        Command::Launch(args) => launch::run(&args, &common),
        Command::Inspect(args) => inspect::run(&args, &common),
        Command::Evict(args) => evict::run(&args, &common),
        Command::Verify(args) => verify::run(&args, &common),
        Command::Pin(args) => pin::pin(&args, &common),
        Command::Unpin(args) => pin::unpin(&args, &common),
        Command::Bench(args) => bench::run(&args, &common),
        Command::Doctor => doctor::run(&common),
        Command::Completions(args) => completions::run(&args, &common, Cli::command()),
    };
    match outcome.map_err(anyhow::Error::downcast::<clap::Error>) {
        Ok(()) => 0,
        Err(Ok(misuse)) => misuse.exit(),
        Err(Err(failure)) => {
            output::error(&failure);
            1
        }
    }
}
