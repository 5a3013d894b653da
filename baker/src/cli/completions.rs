//! `raykiln completions`

use clap_complete::Shell;
use serde_json::json;

use crate::cli::options::Common;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: &Args, common: &Common, mut command: clap::Command) -> anyhow::Result<()> {
    // Gathered first, since `generate` panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "raykiln", &mut script);
    let script = String::from_utf8(script)?;
    common.print(json!({ "shell": args.shell.to_string(), "script": script }), script.trim_end())
}
