//! The bytes of a binary array in VTK's XML files: raw or base64, whole or in compressed blocks.

use std::borrow::Cow;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::bufread::ZlibDecoder;
use lzma_rust2::XzReader;

use super::cursor::{Encoding, Kind, as_index};

const CUT_SHORT: &str = "its data is cut short";
/// Room for the dictionary of LZMA's highest level, which is 64 MiB.
const LZMA_KIB: u32 = 65 << 10;

#[derive(Clone, Copy)]
pub enum Compressor {
    Zlib,
    Lzma,
}

impl Compressor {
    fn decoder(self, block: &[u8]) -> Box<dyn Read + '_> {
        match self {
            Self::Zlib => Box::new(ZlibDecoder::new(block)),
            Self::Lzma => Box::new(XzReader::new_mem_limit(block, false, LZMA_KIB)),
        }
    }
}

/// What a file says of all its binary arrays.
#[derive(Clone, Copy)]
pub struct Packing {
    pub byte_order: Encoding,
    /// The type of the sizes ahead of the data.
    pub header: Kind,
    pub compressor: Option<Compressor>,
}

/// Data that starts with an array, and may go on past it.
pub struct Stream<'a> {
    rest: &'a [u8],
    is_base64: bool,
    /// Bytes that were decoded along with those taken last.
    spare: Vec<u8>,
}

impl<'a> Stream<'a> {
    pub fn new(rest: &'a [u8], is_base64: bool) -> Self {
        Self { rest, is_base64, spare: Vec::new() }
    }

    /// Decodes no more than it must, since some programs pad the base64 after the header.
    fn take(&mut self, length: usize) -> Result<Cow<'a, [u8]>, String> {
        if !self.is_base64 {
            return Ok(self.rest.split_off(..length).ok_or(CUT_SHORT)?.into());
        }
        let letters = length.saturating_sub(self.spare.len()).div_ceil(3).saturating_mul(4);
        let text = self.rest.split_off(..letters).ok_or(CUT_SHORT)?;
        let mut bytes = std::mem::take(&mut self.spare);
        BASE64_STANDARD
            .decode_vec(text, &mut bytes)
            .map_err(|error| format!("bad base64: {error}"))?;
        self.spare = bytes.get(length..).ok_or(CUT_SHORT)?.to_vec();
        bytes.truncate(length);
        Ok(bytes.into())
    }

    fn sizes(&mut self, count: usize, packing: Packing) -> Result<Vec<usize>, String> {
        let Packing { header, byte_order, .. } = packing;
        let bytes = self.take(count.saturating_mul(header.size()))?;
        bytes.chunks(header.size()).map(|size| as_index(header.decode(size, byte_order))).collect()
    }

    /// The array's bytes, which must number `length`.
    pub fn unpack(mut self, length: usize, packing: Packing) -> Result<Cow<'a, [u8]>, String> {
        let agree = |stated: usize| match stated == length {
            true => Ok(()),
            false => Err(format!("it has {stated} bytes, but the piece needs {length}")),
        };
        let Some(compressor) = packing.compressor else {
            agree(self.sizes(1, packing)?[0])?;
            return self.take(length);
        };
        // The number of blocks, their size, the last one's size if it is less, and each one's size
        // when compressed.
        let head = self.sizes(3, packing)?;
        let (count, full, last) = (head[0], head[1], if head[2] == 0 { head[1] } else { head[2] });
        agree(count.checked_sub(1).map_or(0, |n| n.saturating_mul(full).saturating_add(last)))?;
        if count > length.max(1) {
            return Err(format!("it has {count} compressed blocks for {length} bytes"));
        }
        let mut bytes = Vec::new();
        for (index, size) in self.sizes(count, packing)?.into_iter().enumerate() {
            let (block, size) = (self.take(size)?, if index + 1 == count { last } else { full });
            let inflated = compressor.decoder(&block).take(size as u64 + 1).read_to_end(&mut bytes);
            if inflated.map_err(|error| format!("compressed block {index}: {error}"))? != size {
                return Err(format!("compressed block {index} does not inflate to {size} bytes"));
            }
        }
        Ok(bytes.into())
    }
}
