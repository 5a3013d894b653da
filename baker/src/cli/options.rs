//! Options that several commands share.

use std::fmt::Display;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::FalseyValueParser;
use clap::error::ErrorKind;
use clap::{Args, ValueEnum};
use raykiln_loader::{Backend, Cache, Key};
use serde_json::Value;

use crate::Baker;
use crate::cli::output;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Common {
    /// The cache's folder [default: RAYKILN_CACHE_DIR, else the platform's cache folder]
    #[arg(long, global = true, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// After a bake, evict the least recently used until the cache is no larger; 0 for no limit
    #[arg(long, global = true, value_name = "SIZE", env = "RAYKILN_CACHE_LIMIT", value_parser = size_or_nothing)]
    cache_limit: Option<ByteSize>,
    /// A shared cache to read through, and for bake and pin to write back to: s3://, gs://, az://, https:// or a folder [default:
    /// RAYKILN_REMOTE]
    #[arg(long, global = true, value_name = "URL")]
    remote: Option<String>,
    /// Send nothing to the remote
    #[arg(long, global = true, env = "RAYKILN_REMOTE_READ_ONLY", value_parser = FalseyValueParser::new())]
    remote_read_only: bool,
    /// Print results as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Common {
    pub fn cache(&self) -> Result<Cache, raykiln_loader::Error> {
        self.cache_dir.as_ref().map_or_else(Cache::open_default, |folder| Ok(Cache::open(folder)))
    }

    pub fn cache_limit(&self) -> Option<u64> {
        self.cache_limit.map(|limit| limit.0).filter(|&bytes| bytes > 0)
    }

    /// Prints a command's result in the form that was asked for.
    pub fn print(&self, json: Value, text: impl Display) -> anyhow::Result<()> {
        Ok(if self.json { output::print(json) } else { output::print(text) }?)
    }

    /// For a command that works on the local cache alone, and could be taken to work on the remote.
    pub fn refuse_remote(&self) -> anyhow::Result<()> {
        if self.remote.as_deref().is_none_or(str::is_empty) {
            return Ok(());
        }
        Err(misuse("this command does not use --remote; for a remote that is a folder, give --cache-dir"))
    }

    /// A baker with the cache, its limit and the remote.
    #[cfg_attr(not(feature = "object_store"), expect(unused_variables, reason = "there is no remote"))]
    pub fn baker(&self, sharing: Sharing) -> anyhow::Result<Baker> {
        let baker = self.cache_limit().into_iter().fold(Baker::new(self.cache()?), Baker::size_limit);
        #[cfg(feature = "object_store")]
        let baker = self.remote(sharing)?.into_iter().fold(baker, Baker::remote);
        self.remote_location().map(|_| baker)
    }

    fn remote_location(&self) -> anyhow::Result<Option<String>> {
        match self.remote.clone().or_else(|| std::env::var("RAYKILN_REMOTE").ok()).filter(|it| !it.is_empty())
        {
            Some(_) if !cfg!(feature = "object_store") => {
                Err(misuse("this build of raykiln has no remote: its cargo feature object_store is off"))
            }
            location => Ok(location),
        }
    }

    #[cfg(feature = "object_store")]
    pub fn remote(&self, sharing: Sharing) -> anyhow::Result<Option<crate::Remote>> {
        let Some(location) = self.remote_location()? else { return Ok(None) };
        let remote = crate::Remote::new(&location).map_err(|error| misuse(&error.to_string()))?;
        Ok(Some(remote.read_only(self.remote_read_only || sharing == Sharing::FetchOnly)))
    }

    /// Brings the entry that the remote has under this pin or whole key into the cache, if there is a remote.
    #[cfg_attr(not(feature = "object_store"), expect(unused_variables, reason = "there is no remote"))]
    pub fn fetch(&self, name: &str) -> anyhow::Result<Option<Key>> {
        #[cfg(feature = "object_store")]
        if let Some(remote) = self.remote(Sharing::FetchOnly)? {
            return Ok(remote.fetch_entry(name, &self.cache()?)?);
        }
        self.remote_location().map(|_| None)
    }
}

/// What a command may do with the remote. To look at a scene is not to publish it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    FetchOnly,
    FetchAndSend,
}

/// A variable that is set to nothing means no size.
fn size_or_nothing(text: &str) -> Result<ByteSize, String> {
    if text.is_empty() { Ok(ByteSize(0)) } else { text.parse() }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BackendName {
    /// The GPU, unless there is none or the job is done before it could start
    Auto,
    /// The processor
    Cpu,
    /// An NVIDIA GPU, with raykiln's kernels
    Cuda,
    /// An NVIDIA GPU, with OptiX
    Optix,
}

/// About how many rays one core traces while a GPU starts.
const RAYS_WHILE_A_GPU_STARTS: u64 = 500_000;

impl BackendName {
    pub fn backend(self) -> Backend {
        match self {
            BackendName::Auto => Backend::Auto,
            BackendName::Cpu => Backend::Cpu,
            BackendName::Cuda => Backend::Cuda,
            BackendName::Optix => Backend::Optix,
        }
    }

    /// The back end for a job of about this many rays.
    pub fn backend_for(self, rays: u64) -> Backend {
        let is_brief = || rays < RAYS_WHILE_A_GPU_STARTS * rayon::current_num_threads() as u64;
        if self == BackendName::Auto && is_brief() { Backend::Cpu } else { self.backend() }
    }
}

/// An error that ends the program with status 2.
pub fn misuse(message: &str) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ArgumentConflict, output::inert(message) + "\n").into()
}
