//! Reading the head of a reply as leniently as Chromium does.
//!
//! A stricter reader lets a server send visitors on with a reply that we call malformed. A more
//! lenient one lets it show us a field that visitors ignore.

const MAX_HEAD_BYTES: usize = 256 << 10;
/// For the final head and the interim ones before it.
const MAX_TOTAL_BYTES: usize = 1 << 20;
/// How many stray bytes may precede `HTTP`.
const MAX_STRAY_BYTES: usize = 4;
const PROTOCOL: &[u8] = b"http";

/// The status and the fields of a reply.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Head {
    /// Any number, up to the largest that fits.
    pub(crate) status: u16,
    /// Each as a line feed, its name, a colon and its value. One buffer, however many there are.
    fields: Vec<u8>,
}

/// The reply is not HTTP, or is over a limit.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unreadable;

/// Finds the final head in a reply that arrives in pieces.
#[derive(Default)]
pub(crate) struct HeadReader {
    /// The current head so far, from `HTTP` on once that has been seen.
    bytes: Vec<u8>,
    has_begun: bool,
    total: usize,
}

impl HeadReader {
    /// Takes the next piece, and returns the head if it ends there.
    pub(crate) fn read(&mut self, piece: &[u8]) -> Result<Option<Head>, Unreadable> {
        for &byte in piece {
            self.bytes.push(byte);
            self.total += 1;
            if self.bytes.len() > MAX_HEAD_BYTES || self.total > MAX_TOTAL_BYTES {
                return Err(Unreadable);
            }
            if !self.has_begun {
                self.look_for_start()?;
            } else if matches!(self.bytes[..], [.., b'\n', b'\n'] | [.., b'\n', b'\r', b'\n'])
                && let Some(head) = self.finish()
            {
                return Ok(Some(head));
            }
        }
        Ok(None)
    }

    /// Ends the current head, as hanging up does too. `None` if it is missing or an interim one.
    pub(crate) fn finish(&mut self) -> Option<Head> {
        let head = std::mem::take(&mut self.has_begun).then(|| Head::parse(&self.bytes));
        self.bytes.clear();
        head.filter(|head| !(100..200).contains(&head.status))
    }

    fn look_for_start(&mut self) -> Result<(), Unreadable> {
        let Some(stray) = self.bytes.len().checked_sub(PROTOCOL.len()) else { return Ok(()) };
        if self.bytes[stray..].eq_ignore_ascii_case(PROTOCOL) {
            self.bytes.drain(..stray);
            self.has_begun = true;
        } else if stray == MAX_STRAY_BYTES {
            return Err(Unreadable);
        }
        Ok(())
    }
}

impl Head {
    /// The values of the fields with this name, in order.
    pub(crate) fn values(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        let fields = self.fields.split(|&byte| byte == b'\n');
        let fields = fields.filter_map(|field| split_once(field, b':'));
        fields
            .filter(move |(found, _)| trim(found).eq_ignore_ascii_case(name.as_bytes()))
            .map(|(_, value)| trim(value))
    }

    fn parse(bytes: &[u8]) -> Self {
        let lines = bytes.split(|byte| matches!(byte, b'\r' | b'\n'));
        let mut lines = lines.filter(|line| !line.is_empty());
        let status = status_in(lines.next().unwrap_or_default());
        let (mut fields, mut in_field) = (Vec::new(), false);
        for line in lines {
            let is_indented = line.first().is_some_and(is_blank);
            if !is_indented {
                in_field = split_once(line, b':').is_some_and(|(name, _)| !name.is_empty());
            }
            if in_field {
                fields.push(if is_indented { b' ' } else { b'\n' });
                fields.extend(line.iter().skip_while(|byte| is_blank(byte)));
            }
        }
        Self { status, fields }
    }
}

/// The digits after the first spaces. Without any, the reply counts as a page.
fn status_in(line: &[u8]) -> u16 {
    let rest = line.iter().skip_while(|&&byte| byte != b' ').skip_while(|&&byte| byte == b' ');
    let digits = rest.take_while(|byte| byte.is_ascii_digit()).map(|digit| u16::from(digit - b'0'));
    digits.reduce(|number, digit| number.saturating_mul(10).saturating_add(digit)).unwrap_or(200)
}

pub(crate) fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().position(|&byte| byte == separator)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

/// Removes spaces and tabs. `trim_ascii` would remove a form feed too, which is part of a name.
pub(crate) fn trim(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().position(|byte| !is_blank(byte)).unwrap_or(bytes.len());
    let end = bytes.iter().rposition(|byte| !is_blank(byte)).map_or(start, |last| last + 1);
    &bytes[start..end]
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}
