//! A place in a file of words and numbers, in text or binary, that an error can name.

use std::fmt::Display;
use std::path::Path;

use crate::error::{Error, Result};
use crate::math::Vec3;

/// Larger coordinates overflow in a volume's moments.
const LARGEST_COORDINATE: f64 = 1e20;
/// Beyond this an `f64` does not hold every whole number.
const LARGEST_WHOLE: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// How a binary number is stored, with its size in bytes. Text is read the same for all.
#[derive(Clone, Copy)]
pub enum Kind {
    Signed(usize),
    Unsigned(usize),
    Float,
    Double,
}

impl Kind {
    pub fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) => size,
            Self::Float => 4,
            Self::Double => 8,
        }
    }

    /// The number in the first [`size`](Self::size) bytes.
    #[inline]
    pub fn decode(self, bytes: &[u8], encoding: Encoding) -> f64 {
        let mut padded = [0; 8];
        match bytes.first_chunk() {
            Some(eight) => padded = *eight,
            None => padded[..bytes.len()].copy_from_slice(bytes),
        }
        let spare = 64 - 8 * self.size();
        let high_bits = match encoding {
            Encoding::BigEndian => u64::from_be_bytes(padded),
            _ => u64::from_le_bytes(padded) << spare,
        };
        match self {
            Self::Signed(_) => (high_bits as i64 >> spare) as f64,
            Self::Unsigned(_) => (high_bits >> spare) as f64,
            Self::Float => f32::from_bits((high_bits >> spare) as u32).into(),
            Self::Double => f64::from_bits(high_bits),
        }
    }
}

/// A word of the file, made fit for a message.
pub fn quoted(word: &[u8]) -> String {
    format!("`{}`", word[..word.len().min(40)].escape_ascii())
}

#[inline]
pub fn as_whole<T: TryFrom<i64>>(number: f64) -> Option<T> {
    let whole = number as i64;
    (whole as f64 == number && number <= LARGEST_WHOLE).then(|| whole.try_into().ok())?
}

#[inline]
pub fn as_index<T: TryFrom<i64>>(number: f64) -> Result<T, String> {
    as_whole(number).ok_or_else(|| format!("{number:?} is no count or index"))
}

#[inline]
pub fn as_coordinate(number: f64) -> Result<f64, String> {
    if number.abs() <= LARGEST_COORDINATE {
        return Ok(number);
    }
    Err(format!("the coordinate {number:e} is not a finite number within {LARGEST_COORDINATE:e}"))
}

pub fn number_in(word: &[u8]) -> Result<f64, String> {
    fast_float2::parse(word).map_err(|_| format!("{} is not a finite number", quoted(word)))
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub encoding: Encoding,
    bytes: &'a [u8],
    path: &'a Path,
    format: &'static str,
    next: usize,
    /// The start of what was read last, where a fault is placed.
    mark: usize,
    /// An earlier mark and its line, from which the count of lines goes on.
    counted: (usize, usize),
}

impl<'a> Cursor<'a> {
    /// At the start of a text, past any byte-order mark.
    pub fn new(bytes: &'a [u8], path: &'a Path, format: &'static str) -> Self {
        let next = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Self { encoding: Encoding::Text, bytes, path, format, next, mark: 0, counted: (0, 1) }
    }

    /// At the start of little-endian data.
    pub fn binary(bytes: &'a [u8], path: &'a Path, format: &'static str) -> Self {
        Self { encoding: Encoding::LittleEndian, next: 0, ..Self::new(bytes, path, format) }
    }

    /// Narrowed to a part of what is left.
    pub fn within(&self, part: std::ops::Range<usize>) -> Self {
        let (next, end) = (self.next + part.start, self.next + part.end);
        Self { bytes: &self.bytes[..end], next, mark: next, ..*self }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.next..]
    }

    /// The line of what was read last, if the file is text.
    pub fn line(&mut self) -> Option<usize> {
        (self.encoding == Encoding::Text).then(|| {
            let (from, line) = self.counted;
            let breaks = memchr::memchr_iter(b'\n', &self.bytes[from..self.mark]).count();
            self.counted = (self.mark, line + breaks);
            line + breaks
        })
    }

    /// An error at what was read last.
    #[cold]
    pub fn fault(mut self, cause: impl Display) -> Error {
        let file = self.path.display();
        Error::Input(match self.line() {
            Some(line) => format!("{file}:{line}: {cause}"),
            None => format!("{file}: at byte {}: {cause}", self.mark),
        })
    }

    #[cold]
    pub fn cut_short(&self, missing: impl Display) -> Error {
        self.fault(format!("this {} file is cut short or corrupt: {missing}", self.format))
    }

    #[cold]
    pub fn unexpected(&self, word: &[u8], expected: &str) -> Error {
        match word {
            [] => self.cut_short(format!("{expected} should follow")),
            _ => self.fault(format!("expected {expected}, but found {}", quoted(word))),
        }
    }

    #[inline]
    fn advance(&mut self, length: usize) -> &'a [u8] {
        (self.mark, self.next) = (self.next, self.next + length);
        &self.bytes[self.mark..self.next]
    }

    #[inline]
    fn skip_blanks(&mut self) {
        self.next = self.bytes.len() - self.rest().trim_ascii_start().len();
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        if length > self.rest().len() {
            let left = self.advance(self.rest().len()).len();
            return Err(self.cut_short(format!("{length} bytes should follow, not {left}")));
        }
        Ok(self.advance(length))
    }

    /// The next word, on any line. Empty at the end.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        self.skip_blanks();
        match self.rest() {
            [] => &[],
            rest => {
                self.advance(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()))
            }
        }
    }

    /// Reads the next word only if it is this one, in any letter case.
    #[inline]
    pub fn accept(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.word().eq_ignore_ascii_case(keyword.as_bytes());
        if found {
            *self = ahead;
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        match self.word() {
            word if word.eq_ignore_ascii_case(keyword.as_bytes()) => Ok(()),
            word => Err(self.unexpected(word, &format!("`{keyword}`"))),
        }
    }

    /// The rest of the line, with its break.
    pub fn rest_of_line(&mut self) -> &'a [u8] {
        let rest = self.rest();
        self.advance(memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1))
    }

    /// Ends a record, which in text has a line to itself.
    pub fn end_record(&mut self) -> Result<()> {
        if self.encoding == Encoding::Text && !self.rest_of_line().trim_ascii().is_empty() {
            return Err(self.fault("this line has too many numbers, or the one before it too few"));
        }
        Ok(())
    }

    #[inline]
    fn written_number(&mut self) -> Result<f64> {
        self.skip_blanks();
        match fast_float2::parse_partial(self.rest()) {
            Ok((number, length)) if self.rest().get(length).is_none_or(u8::is_ascii_whitespace) => {
                self.advance(length);
                Ok(number)
            }
            _ => {
                let word = self.word();
                Err(self.unexpected(word, "a number"))
            }
        }
    }

    #[inline]
    pub fn number(&mut self, kind: Kind) -> Result<f64> {
        if self.encoding == Encoding::Text {
            return self.written_number();
        }
        let rest = self.rest();
        self.take(kind.size()).map(|_| kind.decode(rest, self.encoding))
    }

    #[inline]
    pub fn converted<T>(
        &mut self,
        kind: Kind,
        convert: impl Fn(f64) -> Result<T, String>,
    ) -> Result<T> {
        convert(self.number(kind)?).map_err(|cause| self.fault(cause))
    }

    #[inline]
    pub fn whole(&mut self, kind: Kind) -> Result<usize> {
        self.converted(kind, as_index)
    }

    /// A whole number that is text even in a binary file.
    pub fn written_whole(&mut self) -> Result<usize> {
        as_index(self.written_number()?).map_err(|cause| self.fault(cause))
    }

    /// Refuses a count that the rest of the file cannot hold, even at a byte apiece.
    pub fn room_for(&self, count: usize, things: &str) -> Result<usize> {
        match self.rest().len() {
            left if count <= left => Ok(count),
            left => Err(self.cut_short(format!("{count} {things} cannot fit in {left} bytes"))),
        }
    }

    /// Refuses a text that stops dead at a number which could be the start of one below `limit`.
    pub fn check_not_cut(&self, number: usize, limit: usize) -> Result<()> {
        if self.encoding == Encoding::Text
            && self.rest().is_empty()
            && (1..limit).contains(&number.saturating_mul(10))
        {
            return Err(self.cut_short("a line break should follow the last number"));
        }
        Ok(())
    }

    pub fn skip_numbers(&mut self, count: usize, kind: Kind) -> Result<()> {
        (0..count).try_for_each(|_| self.number(kind).map(drop))
    }

    #[inline]
    pub fn coordinate(&mut self, kind: Kind) -> Result<f64> {
        self.converted(kind, as_coordinate)
    }

    #[inline]
    pub fn point(&mut self, kind: Kind) -> Result<Vec3> {
        Ok(Vec3::new(self.coordinate(kind)?, self.coordinate(kind)?, self.coordinate(kind)?))
    }
}
