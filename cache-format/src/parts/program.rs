//! Program parts: one source file's PTX, which serves both back ends, and its signatures.

use bytemuck::{Pod, Zeroable};

use super::scene::Run;
use super::signature::{Element, Number, Parameter, Program, Role};
use crate::{Entry, Error, Key, Name, Part, Section, SectionFormat};

/// The kind of the part.
pub const KIND: &str = "program";
/// The longest name of a program or a parameter. A kernel's name must fit its record too.
pub const MAX_NAME_BYTES: usize = 50;
/// How much room a program's parameters have.
pub const MAX_ARGUMENT_BYTES: usize = 2048;
/// What the name of a program's kernel begins with. OptiX needs it, and CUDA does not mind.
pub const KERNEL_PREFIX: &str = "__raygen__";

const PTX: SectionFormat<u8> = SectionFormat::required("ptx", 1);
const SETTINGS: SectionFormat<Settings> = SectionFormat::required("settings", 1);
const PROGRAMS: SectionFormat<ProgramRecord> = SectionFormat::required("programs", 1);
const PARAMETERS: SectionFormat<ParameterRecord> = SectionFormat::required("parameters", 1);

/// What the PTX does not say.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Settings {
    /// Zero for the back end's default.
    pub max_registers: u32,
    /// 1 where an invalid ray is an error, else 0.
    pub is_debug: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ProgramRecord {
    name: Name<64>,
    parameters: Run,
    parameter_bytes: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ParameterRecord {
    name: Name<64>,
    description: Description,
}

/// The twin of `Description` in `cuda/raykiln/entry.cuh`: offset, role, numpy's letter, bytes and lanes.
pub type Description = [u32; 5];

/// One program as its PTX describes it.
pub struct Signature {
    /// Its name.
    pub name: String,
    /// Each with its name.
    pub parameters: Vec<(String, Description)>,
    /// Their size as a struct.
    pub parameter_bytes: u32,
}

/// Makes the part.
///
/// # Panics
/// If a name does not fit its record. One of [`MAX_NAME_BYTES`] does.
pub fn part(key: Key, ptx: &str, settings: Settings, signatures: &[Signature]) -> Part {
    let padded = |name: &str| Name::new(name).expect("the name has been checked");
    let mut parameters = Vec::new();
    let record = |signature: &Signature| {
        let own = signature
            .parameters
            .iter()
            .map(|(name, description)| ParameterRecord { name: padded(name), description: *description });
        ProgramRecord {
            name: padded(&signature.name),
            parameters: Run::append(&mut parameters, own),
            parameter_bytes: signature.parameter_bytes,
        }
    };
    let programs = Section::new(&PROGRAMS, signatures.iter().map(record).collect());
    let sections = vec![
        Section::new(&SETTINGS, vec![settings]),
        programs,
        Section::new(&PARAMETERS, parameters),
        Section::new(&PTX, ptx.into()),
    ];
    Part::new(KIND, key, sections)
}

/// A program part, read.
pub struct Compiled {
    /// Its part's.
    pub key: Key,
    /// It calls the back end's functions, but does not have them.
    pub ptx: String,
    /// What it was baked with.
    pub settings: Settings,
    /// What it defines.
    pub programs: Vec<Program>,
}

impl Compiled {
    /// One for each source file of the entry's.
    pub fn all_in(entry: &Entry) -> Result<Vec<Compiled>, Error> {
        entry.portable.iter().filter(|part| part.kind() == KIND).map(Compiled::read).collect()
    }

    /// Checks a part, and reads it.
    pub fn read(part: &Part) -> Result<Compiled, Error> {
        part.require_only(&[PTX.id(), SETTINGS.id(), PROGRAMS.id(), PARAMETERS.id()])?;
        let parameters = part.records(&PARAMETERS)?;
        let program = |record: &ProgramRecord| {
            let parameters: Vec<_> =
                parameters.get(record.parameters.range())?.iter().map(parameter).collect::<Option<_>>()?;
            let parameter_bytes = record.parameter_bytes as usize;
            let fit = parameter_bytes <= MAX_ARGUMENT_BYTES
                && parameters.iter().all(|it| it.offset + it.bytes() <= parameter_bytes);
            fit.then(|| Program { name: record.name.as_str().into(), parameters, parameter_bytes })
        };
        let programs = part.records(&PROGRAMS)?.iter().map(program).collect::<Option<_>>();
        Ok(Compiled {
            key: part.key(),
            ptx: String::from_utf8_lossy(&part.records(&PTX)?).into_owned(),
            settings: part.record(&SETTINGS)?,
            programs: programs.ok_or_else(|| part.malformed("a program's parameters make no sense"))?,
        })
    }
}

fn parameter(record: &ParameterRecord) -> Option<Parameter> {
    let [offset, role, letter, number_bytes, lanes] = record.description.map(|word| word as usize);
    let number = match (u8::try_from(letter).ok()?, number_bytes, lanes) {
        (b'f', 4 | 8, 1..=4) => Number::Float,
        (b'i', 1 | 2 | 4 | 8, 1..=4) => Number::Signed,
        (b'u', 1 | 2 | 4 | 8, 1..=4) => Number::Unsigned,
        (b'b', 1, 1) => Number::Bool,
        (b'V', 1.., 1) => Number::Opaque,
        (b'F', 8, 1) if role == 0 => Number::Filter,
        (b'F', 8, 1) => Number::Opaque,
        _ => return None,
    };
    let role = *[Role::Value, Role::Input, Role::Output].get(role)?;
    Some(Parameter {
        name: record.name.as_str().into(),
        role,
        element: Element { number, number_bytes, lanes },
        offset,
    })
}
