//! Turning a file's bytes into UTF-8.

use std::io::{self, BufRead, Read, Seek};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result};

const CHUNK_BYTES: u64 = 64 << 10;

const NOT_TEXT: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a workbook or a ZIP archive; save the sheet as CSV, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"),
    (b"\x1f\x8b", "compressed with gzip; unpack it first"),
    (b"SQLite format 3\0", "an SQLite database; import what `shorthop export` makes of it"),
    (b"\xff\xfe\0\0", "in UTF-32; save it as UTF-8"),
    (b"\0\0\xfe\xff", "in UTF-32; save it as UTF-8"),
];

/// The text of `file`, from its start.
pub(crate) fn decode(mut file: impl Read + Seek) -> Result<impl BufRead> {
    let mut start = Vec::new();
    let read = file.rewind().and_then(|()| file.by_ref().take(16).read_to_end(&mut start));
    read.and_then(|_| file.rewind()).map_err(Error::Read)?;
    if let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(Error::NotText(what));
    }
    let unmarked = match start[..] {
        [1..=127, 0, _, 0, ..] => Some(UTF_16LE),
        [0, 1..=127, 0, ..] => Some(UTF_16BE),
        _ => None,
    };
    let mut builder = DecodeReaderBytesBuilder::new();
    let source = builder.encoding(unmarked).utf8_passthru(true).strip_bom(true).build(file);
    Ok(Mended { source, raw: Vec::new(), text: Vec::new(), consumed: 0 })
}

/// Reads whatever is not UTF-8 as Windows-1252. Deciding byte by byte, rather than for the file,
/// keeps one stray byte in a title from garbling every other row's URL.
struct Mended<R> {
    source: R,
    raw: Vec<u8>,
    text: Vec<u8>,
    consumed: usize,
}

impl<R: Read> BufRead for Mended<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.text.len() {
            self.text.clear();
            self.consumed = 0;
            let read = self.source.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.raw)?;
            let mut left = self.raw.len();
            for chunk in self.raw.utf8_chunks() {
                self.text.extend_from_slice(chunk.valid().as_bytes());
                left -= chunk.valid().len();
                // The next bytes may complete a character that these begin.
                if left == chunk.invalid().len() && read as u64 == CHUNK_BYTES {
                    break;
                }
                let (mended, _) = WINDOWS_1252.decode_without_bom_handling(chunk.invalid());
                self.text.extend_from_slice(mended.as_bytes());
                left -= chunk.invalid().len();
            }
            self.raw.drain(..self.raw.len() - left);
        }
        Ok(&self.text[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl<R: Read> Read for Mended<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|read| self.consumed += read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_may_straddle_two_chunks() {
        for padding in 0..6 {
            let start = "a".repeat(CHUNK_BYTES as usize - padding);
            let bytes = [start.as_bytes(), "🦊".as_bytes(), b"\xe4\x80 \xe9"].concat();
            let text = io::read_to_string(decode(io::Cursor::new(bytes)).unwrap()).unwrap();
            assert_eq!(text.strip_prefix(&start), Some("🦊ä€ é"));
        }
    }
}
