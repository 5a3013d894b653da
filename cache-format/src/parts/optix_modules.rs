//! OptiX's compile cache as an opaque blob: the files of its folder, stored in a part and unpacked again.

use std::path::Path;
use std::{fs, io};

use bytemuck::{Pod, Zeroable};
use tempfile::TempDir;

use crate::{Error, Key, Name, Part, Section, SectionFormat};

/// The kind of the part that holds an application's own modules. raykiln cannot make it again, so it is portable.
pub const KIND: &str = "optix-modules";

const FILES: SectionFormat<FileRecord> = SectionFormat::required("cache-files", 1);
/// The files, one after another.
const CONTENTS: SectionFormat<u8> = SectionFormat::required("cache-contents", 1);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FileRecord {
    name: Name<256>,
    size: u64,
}

/// A folder that only this user can read, and that goes when it is dropped.
pub fn private_folder() -> Result<TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("raykiln-optix-").tempdir().map_err(Error::io("make a folder in", &std::env::temp_dir()))
}

/// The sections that hold a folder's files.
pub fn pack(folder: &Path) -> Result<Vec<Section>, Error> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut files = listed.map_err(Error::io("list", folder))?;
    files.retain(|file| file.path().is_file());
    files.sort_by_key(fs::DirEntry::file_name);
    if files.is_empty() {
        return Err(Error::io("use OptiX's compile cache in", folder)(io::Error::other(
            "it has no files in it",
        )));
    }

    let (mut records, mut contents) = (Vec::new(), Vec::new());
    for file in files {
        let bytes = fs::read(file.path()).map_err(Error::io("read", &file.path()))?;
        let name = file.file_name().to_str().and_then(Name::new);
        let name =
            name.ok_or_else(|| Error::io("store", &file.path())(io::ErrorKind::InvalidFilename.into()))?;
        records.push(FileRecord { name, size: bytes.len() as u64 });
        contents.extend(bytes);
    }
    Ok(vec![Section::new(&FILES, records), Section::new(&CONTENTS, contents)])
}

/// Writes a part's files into a private folder.
pub fn unpack(part: &Part) -> Result<TempDir, Error> {
    part.require_only(&[FILES.id(), CONTENTS.id()])?;
    let (folder, contents) = (private_folder()?, part.records(&CONTENTS)?);
    let mut rest = &*contents;
    for record in part.records(&FILES)?.iter() {
        // A name with a path in it could lead out of the folder.
        let name =
            Some(record.name.as_str()).filter(|&name| Path::new(name).file_name() == Some(name.as_ref()));
        let (name, bytes) = name
            .zip(rest.split_off(..record.size as usize))
            .ok_or_else(|| part.malformed("a file of its OptiX cache has a bad name or size"))?;
        let path = folder.path().join(name);
        fs::write(&path, bytes).map_err(Error::io("write", &path))?;
    }
    Ok(folder)
}

/// A part of the modules that an application has compiled with `OPTIX_CACHE_PATH` set to `folder`.
pub fn modules_part(folder: &Path) -> Result<Part, Error> {
    let sections = pack(folder)?;
    let key =
        sections.iter().fold(Key::builder("raykiln optix modules"), |key, section| key.input(section.hash()));
    Ok(Part::new(KIND, key.finish(), sections))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_files_come_back_as_they_were_and_name_the_part() {
        let folder = private_folder().unwrap();
        let files = [("cache.db", "modules"), ("cache.db-wal", "")];
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let part = modules_part(folder.path()).unwrap();

        let copy = unpack(&part).unwrap();
        assert_eq!(
            files.map(|(name, _)| fs::read_to_string(copy.path().join(name)).unwrap()),
            ["modules", ""]
        );
        assert_eq!(modules_part(copy.path()).unwrap().key(), part.key());
        fs::write(copy.path().join("cache.db"), "others").unwrap();
        assert_ne!(modules_part(copy.path()).unwrap().key(), part.key());
    }

    #[test]
    #[cfg(unix)]
    fn a_private_folder_is_closed_to_others() {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(private_folder().unwrap().path().metadata().unwrap().mode() & 0o777, 0o700);
    }

    #[test]
    fn an_empty_folder_is_refused() {
        let error = modules_part(private_folder().unwrap().path()).err().unwrap();
        assert!(error.to_string().contains("has no files"), "{error}");
    }

    #[test]
    fn a_file_that_would_leave_its_folder_or_its_section_is_refused() {
        for (name, size) in [("../escaped", 1), ("inner/file", 1), ("..", 1), ("", 1), ("cache.db", 2)] {
            let record = FileRecord { name: Name::new(name).unwrap(), size };
            let sections = vec![Section::new(&FILES, vec![record]), Section::new(&CONTENTS, vec![7])];
            let error = unpack(&Part::new(KIND, Key::builder("test").finish(), sections)).unwrap_err();
            assert!(error.to_string().contains("bad name or size"), "{name}: {error}");
        }
    }
}
