//! PNG files.

use std::io::BufWriter;
use std::path::Path;

use raykiln_cache_format::PendingFile;

use crate::cli::destinations::check_format;
use crate::cli::output::cannot_write;

pub fn create(path: &Path) -> anyhow::Result<PendingFile> {
    check_format(path, "png")?;
    Ok(PendingFile::create(path)?)
}

pub fn write(file: &mut PendingFile, [width, height]: [u32; 2], pixels: &[[u8; 3]]) -> anyhow::Result<()> {
    let failed = cannot_write(file.path());
    let mut encoder = png::Encoder::new(BufWriter::new(file), width, height);
    encoder.set_color(png::ColorType::Rgb);
    let written = encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(pixels.as_flattened()).and_then(|()| writer.finish()));
    written.map_err(|error| failed(error.into()))
}
