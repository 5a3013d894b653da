//! A material's image, which stays encoded until a bake needs its texels.

use std::fmt;
use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use raykiln_cache_format::parts::texture::Texture;
use raykiln_cache_format::{Key, inert};

use crate::Error;
use crate::error::{ErrorKind, ImportError, OPAQUE_ADVICE};

const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb";
/// Where a KTX2 file says how long its largest level is, once inflated.
const KTX2_INFLATED_LENGTH: usize = 96;
/// What a decoder may hold besides the texels, such as a colour profile.
const METADATA_BYTES: u64 = 32 << 20;

/// A picture in sRGB, with alpha. Its clones share their bytes.
#[derive(Clone)]
pub struct Image(Arc<Stored>);

struct Stored {
    /// What a message calls it.
    name: String,
    /// The scene's file, where it came from one.
    file: Option<PathBuf>,
    header: Header,
    bytes: Vec<u8>,
    key: Key,
}

/// What an image declares.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    encoding: Encoding,
    size: [u32; 2],
    pub decoded_bytes: u64,
}

#[derive(Clone, Copy)]
enum Encoding {
    None,
    Ktx2,
    Other,
    /// Its bytes do not say so.
    Tga,
}

impl Header {
    pub fn of(bytes: &[u8]) -> Result<Header, String> {
        if !bytes.starts_with(KTX2_MAGIC) {
            return Header::read(Encoding::Other, bytes);
        }
        let inflated = bytes.get(KTX2_INFLATED_LENGTH..).and_then(<[u8]>::first_chunk).copied();
        let size = Transcoder::new(bytes).map_err(basis_fault)?.base_dimensions();
        Header::new(Encoding::Ktx2, size.into(), inflated.map_or(0, u64::from_le_bytes))
    }

    /// Of a file that is named as a TGA, unless it is plainly something else.
    pub fn of_tga(bytes: &[u8]) -> Result<Header, String> {
        Header::read(Encoding::Tga, bytes)
    }

    fn read(encoding: Encoding, bytes: &[u8]) -> Result<Header, String> {
        let decoder = decoder(encoding, bytes, 0)?;
        Header::new(encoding, decoder.dimensions().into(), decoder.total_bytes())
    }

    fn new(encoding: Encoding, size @ [width, height]: [u32; 2], bytes: u64) -> Result<Header, String> {
        if !size.iter().all(|side| (1..=Texture::MAX_SIDE).contains(side)) {
            return Err(format!("{width} by {height} texels are not from 1 to {} a side", Texture::MAX_SIDE));
        }
        Ok(Header { encoding, size, decoded_bytes: bytes.max(4 * u64::from(width * height)) })
    }
}

impl Image {
    /// From the bytes of a PNG, JPEG, WebP, KTX2 or BMP file. Only its header is read now. `name` is for messages.
    pub fn encoded(name: &str, bytes: Vec<u8>) -> Result<Image, Error> {
        let header = Header::of(&bytes).map_err(|cause| bad_image(name, &cause))?;
        Ok(Image::new(name.into(), None, header, bytes))
    }

    /// From red, green, blue and alpha, in rows of `width` from the top left.
    pub fn from_texels(width: u32, texels: Vec<[u8; 4]>) -> Result<Image, Error> {
        const NAME: &str = "an image";
        let height = texels.len().checked_div(width as usize).unwrap_or(0);
        if height * width as usize != texels.len() {
            return Err(bad_image(NAME, &format!("{} texels do not fill rows of {width}", texels.len())));
        }
        let header = Header::new(Encoding::None, [width, height.try_into().unwrap_or(u32::MAX)], 0);
        let header = header.map_err(|cause| bad_image(NAME, &cause))?;
        Ok(Image::new(NAME.into(), None, header, texels.into_flattened()))
    }

    pub(crate) fn new(name: String, file: Option<PathBuf>, header: Header, bytes: Vec<u8>) -> Image {
        let words = [header.encoding as u32, header.size[0]];
        let key = Key::builder("raykiln image").input(bytemuck::bytes_of(&words)).input(&bytes).finish();
        Image(Arc::new(Stored { name, file, header, bytes, key }))
    }

    /// Across and down.
    pub fn size(&self) -> [u32; 2] {
        self.0.header.size
    }

    pub(crate) fn key(&self) -> Key {
        self.0.key
    }

    /// Its texels, as [`from_texels`](Self::from_texels) takes them.
    pub fn decode(&self) -> Result<Vec<[u8; 4]>, Error> {
        let Stored { name, file, header, bytes, .. } = &*self.0;
        let decode = || {
            let mut channels = match header.encoding {
                Encoding::None => bytes.clone(),
                Encoding::Ktx2 => Transcoder::new(bytes)
                    .and_then(|file| file.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE))
                    .map_err(basis_fault)?,
                Encoding::Other | Encoding::Tga => {
                    DynamicImage::from_decoder(decoder(header.encoding, bytes, header.decoded_bytes)?)
                        .map_err(fault)?
                        .into_rgba8()
                        .into_raw()
                }
            };
            channels.shrink_to_fit();
            let texels = bytemuck::try_cast_vec(channels).ok();
            texels
                .filter(|texels: &Vec<_>| texels.len() == header.size.iter().product::<u32>() as usize)
                .ok_or_else(|| "the image is not of the size that it declares".to_owned())
        };
        decode().map_err(|cause: String| match file.clone() {
            None => bad_image(name, &cause),
            Some(file) => {
                let message = format!("{name}: {cause}; {OPAQUE_ADVICE}");
                ImportError { file, kind: ErrorKind::Invalid, message }.into()
            }
        })
    }
}

fn decoder(encoding: Encoding, bytes: &[u8], decoded_bytes: u64) -> Result<impl ImageDecoder, String> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    if let Encoding::Tga = encoding {
        reader.set_format(ImageFormat::Tga);
    }
    let mut reader = reader.with_guessed_format().map_err(|it| fault(it.into()))?;
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(decoded_bytes + METADATA_BYTES);
    reader.limits(limits);
    reader.into_decoder().map_err(fault)
}

fn fault(error: ImageError) -> String {
    match error {
        ImageError::Unsupported(_) => {
            "this is no PNG, JPEG, WebP, KTX2, BMP or TGA image that raykiln can decode".into()
        }
        other => format!("broken image: {other}"),
    }
}

fn basis_fault(error: basisu::Error) -> String {
    format!("this KTX2 image is broken, or is not of Basis Universal ({error:?})")
}

fn bad_image(name: &str, cause: &str) -> Error {
    Error::BadScene(inert(&format!("{name}: {cause}")))
}

impl PartialEq for Image {
    fn eq(&self, other: &Image) -> bool {
        self.key() == other.key()
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image").field("name", &self.0.name).field("size", &self.size()).finish()
    }
}
