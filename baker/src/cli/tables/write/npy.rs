//! Writes numpy arrays: plain ones, and rows as a one-dimensional structured one.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use npyz::{DType, DTypeError, Field, Serialize, TypeWrite, WriteOptions, WriterBuilder};
use raykiln_loader::Scalar;

/// It goes back at the end, to put the number of rows in the header.
pub type NpyWriter = npyz::NpyWriter<Record, BufWriter<File>>;

/// Writes what precedes the bytes of an array of this type, such as `<f4`.
pub fn write_array_header(file: &mut impl Write, code: &str, shape: &[u64]) -> io::Result<()> {
    // Its writer is dropped with no element written: those follow in bulk.
    WriteOptions::<Record>::new().dtype(dtype(code)?).shape(shape).writer(file).begin_nd().map(drop)
}

pub fn begin_rows(file: File, columns: &[(&str, Scalar)]) -> io::Result<NpyWriter> {
    let field = |&(name, scalar): &(&str, Scalar)| {
        let code = match scalar {
            Scalar::Float => "<f4",
            Scalar::Integer => "<i4",
            Scalar::Flag => "|u1",
            Scalar::Double => "<f8",
            Scalar::Long => "<i8",
            _ => unreachable!("no column is a {scalar:?}"),
        };
        Ok(Field { name: name.to_owned(), dtype: dtype(code)? })
    };
    let record = DType::Record(columns.iter().map(field).collect::<io::Result<_>>()?);
    WriteOptions::new().dtype(record).writer(BufWriter::with_capacity(1 << 18, file)).begin_1d()
}

fn dtype(code: &str) -> io::Result<DType> {
    code.parse().map(DType::Plain).map_err(io::Error::other)
}

/// A row that is already encoded. `npyz` can only derive an encoding for fields known at compile time.
pub struct Record(pub Vec<u8>);

impl Serialize for Record {
    type TypeWriter = Verbatim;

    fn writer(_: &DType) -> Result<Verbatim, DTypeError> {
        Ok(Verbatim)
    }
}

pub struct Verbatim;

impl TypeWrite for Verbatim {
    type Value = Record;

    fn write_one<W: Write>(&self, mut file: W, record: &Record) -> io::Result<()> {
        file.write_all(&record.0)
    }
}
