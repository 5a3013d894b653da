//! NVIDIA's compiler library, loaded at run time.

use std::error::Error;
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::fmt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use libloading::Library;
use raykiln_kernels::cuda::LEAST_ARCHITECTURE;

/// The older comes first, as more drivers take its PTX.
const NAMES: [&str; 2] = if cfg!(windows) {
    ["nvrtc64_120_0.dll", "nvrtc64_130_0.dll"]
} else {
    ["libnvrtc.so.12", "libnvrtc.so.13"]
};

type Unit = *mut c_void;
type Texts = *const *const c_char;
/// The function that tells an output's size, and the one that copies it.
type Output = (unsafe extern "C" fn(Unit, *mut usize) -> c_int, unsafe extern "C" fn(Unit, *mut u8) -> c_int);

pub struct Nvrtc {
    version: [c_int; 2],
    /// Those that it compiles for, in rising order; at least one.
    pub architectures: Vec<u32>,
    create: unsafe extern "C" fn(*mut Unit, *const c_char, *const c_char, c_int, Texts, Texts) -> c_int,
    compile: unsafe extern "C" fn(Unit, c_int, Texts) -> c_int,
    destroy: unsafe extern "C" fn(*mut Unit) -> c_int,
    ptx: Output,
    cubin: Output,
    log: Output,
    _library: Library,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Ptx,
    Cubin,
}

impl Nvrtc {
    /// `place` is the library or its folder. Without it, the system's library path is searched. A failure says
    /// what was wrong with each file that was tried.
    pub fn load(place: Option<&Path>) -> Result<Nvrtc, String> {
        let candidates = match place {
            Some(folder) if folder.is_dir() => NAMES.map(|name| folder.join(name)).to_vec(),
            Some(file) => vec![Path::new(".").join(file)],
            None => NAMES.map(PathBuf::from).to_vec(),
        };
        let mut faults = Vec::new();
        for path in candidates {
            faults.push(match Nvrtc::open(path.as_os_str()) {
                Ok(nvrtc) if nvrtc.version[0] >= 12 && !nvrtc.architectures.is_empty() => return Ok(nvrtc),
                Ok(nvrtc) => format!("{} is NVRTC {nvrtc}", path.display()),
                Err(error) if cfg!(windows) => {
                    format!("{}: {}", path.display(), error.source().unwrap_or(&error))
                }
                // Elsewhere the system's own words name the file.
                Err(error) => error.source().unwrap_or(&error).to_string(),
            });
        }
        Err(faults.join("; "))
    }

    fn open(path: &OsStr) -> Result<Nvrtc, libloading::Error> {
        type Count = unsafe extern "C" fn(*mut c_int) -> c_int;
        // SAFETY: these are the functions' types in NVRTC's documentation, and the result keeps the library loaded.
        unsafe {
            let library = Library::new(path)?;
            let (mut major, mut minor, mut count) = (0, 0, 0);
            library.get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>("nvrtcVersion")?(
                &mut major, &mut minor,
            );
            library.get::<Count>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0u32; count as usize];
            library.get::<Count>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr().cast());
            architectures.retain(|&architecture| architecture >= LEAST_ARCHITECTURE);

            let output = |name: &str| -> Result<Output, libloading::Error> {
                Ok((*library.get(format!("nvrtcGet{name}Size"))?, *library.get(format!("nvrtcGet{name}"))?))
            };
            Ok(Nvrtc {
                version: [major, minor],
                architectures,
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                ptx: output("PTX")?,
                cubin: output("CUBIN")?,
                log: output("ProgramLog")?,
                _library: library,
            })
        }
    }

    /// Compiles the first of some named `files`, which may include the others. Gives the product if it can, and the log.
    pub fn compile(
        &self,
        files: &[(&str, &[u8])],
        flags: &[String],
        product: Product,
    ) -> (Option<Vec<u8>>, String) {
        fn strings(texts: impl Iterator<Item = impl Into<Vec<u8>>>) -> (Vec<*const c_char>, Vec<CString>) {
            let owned = Vec::from_iter(texts.map(|text| CString::new(text).unwrap_or_default()));
            (owned.iter().map(|text| text.as_ptr()).collect(), owned)
        }
        let (names, _names) = strings(files.iter().map(|file| file.0));
        let (texts, _texts) = strings(files.iter().map(|file| file.1));
        // What comes from NVRTC's own cache has no log.
        let uncached = (self.version >= [12, 9]).then_some("--no-cache");
        let (flags, _flags) = strings(flags.iter().map(String::as_str).chain(uncached));
        let (mut unit, header_count) = (null_mut(), files.len() as c_int - 1);
        // SAFETY: the strings outlive the calls, and each output has the size that NVRTC asked for. It refuses the
        // null unit that a failure to create one leaves.
        unsafe {
            (self.create)(
                &mut unit,
                texts[0],
                names[0],
                header_count,
                texts[1..].as_ptr(),
                names[1..].as_ptr(),
            );
            let has_compiled = (self.compile)(unit, flags.len() as c_int, flags.as_ptr()) == 0;
            let read = |(measure, copy): Output| {
                let mut size = 0;
                measure(unit, &mut size);
                let mut bytes = vec![0; size];
                copy(unit, bytes.as_mut_ptr());
                bytes
            };
            let product =
                has_compiled.then(|| read(if product == Product::Ptx { self.ptx } else { self.cubin }));
            let log = String::from_utf8_lossy(&read(self.log)).trim_end_matches('\0').to_owned();
            (self.destroy)(&mut unit);
            (product, log)
        }
    }
}

/// Its version.
impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.version[0], self.version[1])
    }
}
